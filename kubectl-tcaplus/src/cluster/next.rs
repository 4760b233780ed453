//! What to do about a resource; or, if nothing, when it goes on.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use tcaplus_api::{ABANDONED, HeldPlan, LabelSelector, Reason, TableState, Tcaplus, Waiting, WaitingFor};

use super::{
    clock,
    state::{self, OUT_OF_DATE, Plan},
};

/// A command names at most so many resources.
const MOST_NAMES: usize = 5;
/// An operator wakes on time. This allows for a busy one, and for clocks that differ.
const OVERDUE: SignedDuration = SignedDuration::from_mins(2);

/// For resources that have one problem in common. There is at least one.
pub fn step(resources: &[&Tcaplus], now: Timestamp) -> String {
    let resource = resources[0];
    let (reason, _) = state::condition(resource);
    let Some(status) = resource.status.as_ref().filter(|_| reason != OUT_OF_DATE) else {
        return format!("if this lasts, check that {} is running", operator(resource));
    };
    let reason = reason.parse::<Reason>().ok();
    if let Some(Plan::Held(HeldPlan { id: Some(id), .. })) = state::plan(resource) {
        // What keeps the data comes before what drops it.
        let keep = match reason {
            Some(Reason::Drifted) => "bring the files and the tables together, as the message says",
            _ => "revert the change",
        };
        return match resources.iter().find_map(|resource| state::deployer(resource)) {
            None => format!("{keep}, set spec.approvedPlan: {id}, or run {}", command("approve", resources)),
            Some(_) => format!("{keep}, or {}", state::approval_in_git(id)),
        };
    }
    let is_in_console = || status.tables.iter().any(|it| it.state == Some(TableState::AwaitingApproval));
    let wait = |cause| waiting(resources, cause, state::waiting(resource), now);
    let step = match reason {
        Some(Reason::Accepted | Reason::Applied) if resource.spec.is_suspended() => {
            "nothing to do; unset spec.suspend before the next release"
        }
        Some(Reason::Accepted | Reason::Applied) => "nothing to do",
        Some(Reason::NoTables) => "declare a table with option (tcaplusservice.tcaplus_primary_key)",
        Some(Reason::ConfigMapNotFound) => "create the ConfigMap",
        Some(Reason::ConfigMapConflict) => "give spec.configMapTemplate a name that no other ConfigMap has",
        Some(Reason::ChecksumMismatch) => {
            "apply the pinned files, or set spec.checksum to the source's digest"
        }
        Some(Reason::Applying) if is_in_console() => {
            "approve or reject the application in the Tencent Cloud console"
        }
        Some(Reason::Applying) => &format!("follow it with {}", command("wait", resources)),
        Some(Reason::CloudUnavailable) => {
            "if this lasts, check that the operator can reach TcaplusDB; it keeps trying"
        }
        Some(Reason::CloudRejected) => "mend what TcaplusDB refused; the operator keeps trying",
        Some(Reason::WaitingForRollout | Reason::RemovalPending) if status.condition(ABANDONED).is_some() => {
            "give it the files of the earlier wave, or release the change there again"
        }
        Some(Reason::WaitingForRollout) => &wait(WaitingFor::Wave),
        Some(Reason::WaitingForServers) => &wait(WaitingFor::Servers),
        Some(Reason::WaitingForWindow) => &wait(WaitingFor::Window),
        Some(Reason::RemovalPending) => {
            &wait(state::waiting(resource).map_or(WaitingFor::Servers, |it| it.cause))
        }
        Some(Reason::InvalidWindow) => "mend spec.windows; kubectl tcaplus check shows the line",
        Some(Reason::RolloutCycle) => "change a selector in spec.rollout.after, or a label",
        Some(Reason::ManualStepRequired) => {
            "make the step that the message names; the operator goes on after that"
        }
        Some(Reason::InvalidSchema) => "mend the files; kubectl tcaplus check shows every error",
        Some(Reason::IncompatibleChange) if status.plan.is_some() => {
            "revert the change, or list the table in spec.rebuild if its records may go"
        }
        Some(Reason::TableConflict) => {
            "take those tables out of the files, or adopt them with spec.target.adopt or adoptFrom"
        }
        Some(Reason::Drifted) => "make the files match the live tables; kubectl tcaplus export writes them",
        Some(Reason::Suspended) => "unset spec.suspend",
        _ => "do what the message says",
    };
    step.to_owned()
}

fn waiting(resources: &[&Tcaplus], cause: WaitingFor, waiting: Option<&Waiting>, now: Timestamp) -> String {
    let Tcaplus { spec, .. } = resources[0];
    let until = waiting.and_then(|it| it.until.as_ref()).map(|until| until.0);
    // Status has these causes only in words.
    let says = |words| state::condition(resources[0]).1.contains(words);
    match (cause, until) {
        _ if says("servers.enabled") => {
            "give the operator the right to watch pods, as the message says".into()
        }
        _ if says("watch of pods is not") => {
            format!("if this lasts, read the log of {}", operator(resources[0]))
        }
        (WaitingFor::Servers, _) if resources[0].metadata.deletion_timestamp.is_some() => {
            "stop the servers that spec.servers selects".into()
        }
        (WaitingFor::Servers, _) => {
            let [wanted, _] = state::wants_and_has(resources[0]);
            let wanted = wanted.unwrap_or_default();
            let names = if resources.len() > 1 { ", which kubectl tcaplus status NAME lists" } else { "" };
            format!("roll out servers built from {wanted} in place of the old pods{names}")
        }
        (_, Some(until)) if now.duration_since(until) > OVERDUE => {
            format!(
                "check that {} is running; this was due at {}",
                operator(resources[0]),
                clock::moment(until, now)
            )
        }
        (WaitingFor::Wave, Some(until)) => format!("nothing; the soak ends at {}", clock::moment(until, now)),
        (WaitingFor::Window, Some(until)) if !says("No window opens") => {
            format!("nothing; the window opens at {}", clock::moment(until, now))
        }
        (WaitingFor::Window, _) => "change spec.windows, since no window is going to open".into(),
        (WaitingFor::Wave, None) if says(" to be Ready") => {
            "mend those servers, or roll the release back".into()
        }
        (WaitingFor::Wave, None) if says("reach the files of") => {
            "release the change to the earlier wave".into()
        }
        (WaitingFor::Wave, None) if says("was not adopted") => "do what the message says".into(),
        (WaitingFor::Wave, None) if says("No other resource") => {
            "label the resources that go first, or remove spec.rollout".into()
        }
        (WaitingFor::Wave, None) => {
            let earlier = spec.rollout.as_ref().map(|rollout| selecting(&rollout.after)).unwrap_or_default();
            format!(
                "take the next step of the earlier wave: kubectl tcaplus status{earlier} -n {}",
                namespace(resources)
            )
        }
    }
}

fn operator(resource: &Tcaplus) -> &'static str {
    if resource.spec.config_map_ref.is_some() { "external-operator" } else { "owned-operator" }
}

fn command(verb: &str, resources: &[&Tcaplus]) -> String {
    let namespace = namespace(resources);
    let names = match resources.len() {
        ..=MOST_NAMES if resources[0].namespace().as_deref() == Some(namespace) => {
            Vec::from_iter(resources.iter().map(|resource| resource.name_any())).join(" ")
        }
        _ => "--all".into(),
    };
    format!("kubectl tcaplus {verb} {names} -n {namespace}")
}

fn namespace<'a>(resources: &[&'a Tcaplus]) -> &'a str {
    let first = &resources[0].metadata.namespace;
    first
        .as_deref()
        .filter(|_| resources.iter().all(|it| it.metadata.namespace == *first))
        .unwrap_or("NAMESPACE")
}

/// The flag, for a shell. The CRD allows no quote in a selector.
fn selecting(selector: &LabelSelector) -> String {
    match selector.to_string() {
        all if all.is_empty() => all,
        labels if labels.contains([' ', '!']) => format!(" -l '{labels}'"),
        labels => format!(" -l {labels}"),
    }
}
