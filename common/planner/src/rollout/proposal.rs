//! The changes that a realm asks the earlier ones about.

use std::sync::Arc;

use tcaplus_schema::{Change, Compiled, Rule, Verdict};

use crate::{
    desired::Desired,
    guard::{Clearance, Ruling},
    hash::hex_digest,
    record::{Readiness, Record},
};

/// The changes that a resource is cleared to make.
#[derive(Debug)]
pub struct Proposal {
    id: String,
    pub(super) digest: String,
    pub(super) files: Arc<Compiled>,
    /// What the resource has recorded of the earlier realms' servers.
    pub(super) earlier_servers: Option<Readiness>,
    additions: Vec<Change>,
    losses: Vec<Change>,
}

/// Each part goes ahead whole, and the losses never before the additions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Additions,
    Losses,
}

impl Proposal {
    /// `None` if no change has to wait. A repair brings back what the realm had, and does not.
    pub(crate) fn new(
        desired: &Desired,
        record: &Record,
        ruling: &Ruling,
        is_due: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let files = desired
            .files
            .as_ref()
            .filter(|_| ruling.clearance != Clearance::Held && !desired.is_suspended)?;
        let digest = &desired.digest;
        let is_repair =
            |it: &Change| matches!(it.rule, Rule::TableLost | Rule::TableDrifted | Rule::RecordLost);
        let changes = ruling.plan.changes().iter().filter(|it| !is_repair(it) && !is_due(&it.table));
        let bound = ruling.bound_to_losses();
        let (additions, losses): (Vec<_>, Vec<_>) = changes
            .cloned()
            .partition(|it| it.verdict() == Verdict::Safe && !bound.contains(it.table.as_str()));
        additions.first().or(losses.first())?;
        let words = [&additions, &losses].map(|part| part.iter().map(|it| it.fingerprint() + &it.message));
        let earlier_servers = record.facts.earlier_servers;
        let id = hex_digest(
            &format!("{} {digest} {earlier_servers:?}", words.map(String::from_iter).join(" ")),
            32,
        );
        Some(Self { id, digest: digest.clone(), files: files.clone(), earlier_servers, additions, losses })
    }

    /// Equal for realms that ask the same, so that they can share one.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn changes(&self, part: Part) -> &[Change] {
        if part == Part::Additions { &self.additions } else { &self.losses }
    }
}
