//! Joins what the earlier waves say to what the realm's own servers and windows do.

use jiff::Timestamp;
use tcaplus_schema::{Change, Rule, Verdict};

use super::{
    pods::{self, NO_RIGHT, OldPods, PodsUnknown},
    turn::{Turn, Wait, WaitCause},
    windows,
};
use crate::{
    desired::Desired,
    guard::{Clearance, Ruling, alters},
    record::{Begun, Facts, Readiness},
};

/// What a plan is cleared to do to live tables. Nothing else waits for servers or a window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Impact {
    pub adds: bool,
    pub loses: bool,
}

impl Impact {
    pub fn of(desired: &Desired, ruling: &Ruling, is_live: impl Fn(&str) -> bool) -> Self {
        if desired.is_suspended || ruling.clearance == Clearance::Held {
            return Self::default();
        }
        let removes = |rule| matches!(rule, Rule::TableRemoved | Rule::TableRebuilt);
        let changes =
            ruling.plan.changes().iter().filter(|it| (alters(it) || removes(it.rule)) && is_live(&it.table));
        let mut verdicts = changes.map(|change| change.verdict() == Verdict::Safe);
        Self { adds: verdicts.clone().any(|is_safe| is_safe), loses: verdicts.any(|is_safe| !is_safe) }
    }
}

/// What a decision needs to know of other objects. The default is that of a resource with no waves and no servers.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// What the earlier waves say to the proposal.
    pub waves: Turn,
    /// What is known of `spec.servers`.
    pub old_pods: Result<OldPods, PodsUnknown>,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self { waves: Turn::Go, old_pods: Ok(OldPods::default()) }
    }
}

/// The turn, with all that status says of it.
#[derive(Debug)]
pub(crate) struct Pace {
    pub turn: Turn,
    /// Set while a loss waits for them, whatever else it waits for.
    pub servers: Option<Wait>,
    /// Servers and windows protect live tables, so only an earlier wave keeps a lost one from coming back.
    pub lets_repair: bool,
    is_forbidden: bool,
}

impl Pace {
    /// `begun` is what a window that has closed lets finish.
    pub fn new(
        desired: &Desired,
        (impact, begun): (Impact, Option<Begun>),
        Surroundings { waves, old_pods }: Surroundings,
        now: Timestamp,
    ) -> Self {
        let servers = pods::wait(&old_pods, &desired.digest).filter(|_| desired.has_servers && impact.loses);
        let closed = || windows::wait(&desired.windows, now);
        let window = match impact {
            Impact { adds: true, .. } if begun.is_none() => closed().map(Turn::NewTables),
            Impact { loses: true, .. } if begun != Some(Begun::Losses) => closed().map(Turn::Additions),
            _ => None,
        };
        let lets_repair = waves == Turn::Go;
        let turn =
            [servers.clone().map(Turn::Additions), window].into_iter().flatten().fold(waves, Turn::and);
        Self { turn, servers, lets_repair, is_forbidden: old_pods == Err(PodsUnknown::Forbidden) }
    }

    /// Whether the resource is Ready all the same, because new servers can start and only they can end the wait.
    pub fn waits_only_to_remove<'a>(
        &self,
        desired: &Desired,
        pending: impl IntoIterator<Item = &'a Change>,
    ) -> bool {
        let only_removes = pending.into_iter().all(|change| change.lacking().is_some());
        let is_waiting = self.turn.wait().is_some_and(|wait| wait.cause != WaitCause::Cycle);
        desired.has_servers && desired.files.is_some() && only_removes && is_waiting
    }

    /// What a Ready resource says of a right that its next loss will need.
    pub fn warning(&self) -> String {
        if self.is_forbidden { format!(" A loss would wait. {NO_RIGHT}") } else { String::new() }
    }
}

/// Records what the waves have seen of the earlier realms' servers, since a pod that is gone tells a restarted operator
/// nothing.
pub(crate) fn remember_readiness(facts: &mut Facts, waves: &Turn) {
    facts.earlier_servers = match waves.wait().map(|wait| wait.cause) {
        None => None,
        Some(WaitCause::UnreadyServers) => Some(Readiness::Unready),
        Some(WaitCause::Soak { ready_since, .. }) => {
            ready_since.map(|time| Readiness::Since(time.as_second()))
        }
        Some(_) => facts.earlier_servers,
    };
}
