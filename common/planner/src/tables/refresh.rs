//! Brings one table's entry up to date with what the service shows. It decides no write.

use tcaplus_schema::Rule;

use super::{
    capacity,
    failure::Cause,
    managed::{Edit, ManagedTable, Next},
    marks::{Mark, without_file_prefix},
    observed::Health,
    ownership::Claim,
    progress::Progress,
    tasks::Activity,
};
use crate::{
    desired::Desired,
    record::{Instance, Presence, Request, Ticket, Write},
};

pub(crate) const IN_THE_CONSOLE: &str = "is waiting for approval in the Tencent Cloud console";
const OVERTAKEN: &str = "was changed by hand while the operator's change to it waits in the Tencent Cloud console. \
    Reject that application: a delete would now erase the table";

pub(crate) fn refresh(table: &mut ManagedTable, desired: &Desired, activity: &Activity) {
    let mut fulfilled = None;
    if let Some(request) = table.entry.request.clone() {
        let progress = Progress::of(&table.name, &request, activity);
        // Until a person has decided our application, whatever the table shows is someone else's work.
        let is_undecided =
            matches!(&progress, Progress::Running(it @ Ticket::Application(_)) if *it == request.ticket);
        match shows_effect(table, &request, &progress, desired) {
            true if is_undecided => table.next = Next::Wait(Some(OVERTAKEN.into())),
            true => {
                (table.entry.request, table.entry.failure, fulfilled) =
                    (None, None, Some((request, progress)))
            }
            false => await_effect(table, request, progress, desired, activity),
        }
    }
    if table.entry.request.is_none() {
        let earlier = table.entry.instance.clone();
        locate(table, desired);
        if let Some((request, progress)) = fulfilled {
            take_effect(table, earlier, &request, &progress, desired);
        }
        check_health(table, activity);
    }
}

/// An effect ends a request whatever its task says, since the service leaves some tasks unfinished for good.
fn shows_effect(table: &ManagedTable, request: &Request, progress: &Progress, desired: &Desired) -> bool {
    let known = table.entry.instance.as_ref();
    let is_done = *progress == Progress::Finished || request.ticket == Ticket::Done;
    let Some(live) = table.live() else { return request.write == Write::Recycle };
    match &request.write {
        // A successor may have recovered and marked it since the last look.
        Write::Recycle => {
            let is_anothers = matches!(Mark::of(&live.memo), Mark::Owner(owner) if owner != desired.name);
            known.is_some_and(|known| known.id != live.id) || is_done && is_anothers
        }
        // The service may list a table while it is still making it.
        Write::Create(..) | Write::Recover => {
            live.health == Health::Running || !matches!(progress, Progress::Running(_))
        }
        Write::Alter(from) => {
            let is_newer =
                if from.is_some() { live.version() > *from } else { is_done || table.edit == Edit::ByHand };
            is_newer && live.files.iter().any(|file| without_file_prefix(&file.name).is_some())
        }
        Write::Resize(to) => {
            let asked = if request.has_figures { to.reservation() } else { desired.capacity(&table.name) };
            let is_shown =
                capacity::resize(asked, known.and_then(|it| it.capacity), live.capacity) == Ok(None);
            // Of the three figures, only the volume is sure to be listed as it was set.
            is_shown || is_done && asked.volume_gb.is_none_or(|volume| volume == live.capacity.volume_gb)
        }
        Write::Mark(memo) | Write::Release(memo) => Mark::of(memo) == Mark::of(&live.memo),
    }
}

/// `earlier` is the instance before [`locate`].
fn take_effect(
    table: &mut ManagedTable,
    earlier: Option<Instance>,
    request: &Request,
    progress: &Progress,
    desired: &Desired,
) {
    let has_failed = matches!(progress, Progress::Failed(_) | Progress::Declined(_));
    let listed = table.live().map(|live| live.capacity);
    let is_marked = table.is_ours();
    let Some(instance) = table.entry.instance.as_mut().filter(|it| it.presence != Presence::Foreign) else {
        return;
    };
    let is_new = earlier.as_ref().is_none_or(|earlier| earlier.id != instance.id);
    match (&request.write, listed) {
        // Then what the table shows is someone else's work.
        _ if has_failed => {}
        (Write::Create(set, _), Some(listed)) if is_new => {
            (instance.created, instance.awaits_mark) = (request.is_own, !is_marked);
            instance.capacity = request.has_figures.then(|| match progress {
                Progress::Finished => capacity::compared(capacity::applied(*set), listed),
                _ => capacity::presumed(*set, desired.capacity(&table.name), listed),
            });
            table.tell(Rule::TableAdded.id(), "is added");
        }
        (Write::Recover, Some(_)) => {
            instance.awaits_mark = !is_marked;
            table.tell(Rule::TableAdded.id(), "is recovered from the recycle bin");
        }
        (Write::Alter(_), Some(_)) => {
            if table.edit == Edit::Expected {
                table.tell(Rule::TableDrifted.id(), "is put back to the files");
            }
            table.edit = Edit::Expected;
        }
        (Write::Resize(to), Some(listed)) => {
            instance.capacity =
                request.has_figures.then(|| capacity::compared(capacity::applied(*to), listed));
            let figures = if request.has_figures { *to } else { listed };
            table.tell(
                "table-resized",
                &format!("is resized to {}", capacity::describe(figures.reservation())),
            );
        }
        (Write::Release(_), _) => {
            table.tell(Rule::TableRemoved.id(), "is released: it stays live, and is billed")
        }
        (Write::Recycle, None) => {
            instance.presence = Presence::Recycled;
            match instance.replacement {
                Some(_) => table
                    .tell(Rule::TableRebuilt.id(), "goes to the recycle bin with its records, to be rebuilt"),
                None => table.tell(Rule::TableRemoved.id(), "is moved to the recycle bin"),
            }
        }
        _ => {}
    }
}

fn await_effect(
    table: &mut ManagedTable,
    mut request: Request,
    progress: Progress,
    desired: &Desired,
    activity: &Activity,
) {
    let is_mark = matches!(request.write, Write::Mark(_) | Write::Release(_));
    let is_delete = request.write == Write::Recycle;
    let (mut next, mut cause) = (Next::Wait(None), None);
    match progress {
        // A memo is set at once. If it is another's now, that one was later.
        _ if is_mark && request.ticket == Ticket::Done => {
            let is_taken = table.live().is_none_or(|live| matches!(Mark::of(&live.memo), Mark::Owner(_)));
            cause = Some(Some(Cause::MarkNotKept).filter(|_| !is_taken || table.in_reach().is_some()));
        }
        Progress::Running(ticket) => {
            request.has_figures &= !matches!(
                (&request.ticket, &ticket),
                (Ticket::Unanswered | Ticket::Unclear, Ticket::Application(_))
            );
            request.advance(ticket, activity.read_at);
        }
        Progress::Finished => request.advance(Ticket::Done, activity.read_at),
        Progress::Awaited if request.ticket == Ticket::Unanswered => {
            let end = request.at.saturating_add(activity.request_lifetime).unwrap_or(request.at);
            next = Next::Wait(Some(format!(
                "has a request with no reply, which may still arrive until {end:.0}"
            )));
        }
        Progress::Awaited => {}
        // The request stays, so that no second delete follows it. See `removal::give_up`.
        ended if is_delete => {
            return table.halt(Cause::DeleteUnconfirmed(match ended {
                Progress::Declined(_) => "it was declined in the console".into(),
                Progress::Failed(detail) => format!("its task failed: {detail}"),
                Progress::Stuck => "its task never started".into(),
                _ => "there is no trace of it".into(),
            }));
        }
        // A no stands until the spec or the files change.
        Progress::Declined(id) if request.revision == desired.revision => {
            request.ticket = Ticket::Declined(id);
            table.entry.request = Some(request);
            return table.halt(Cause::Declined);
        }
        Progress::Declined(_) => (cause, table.entry.failure) = (Some(None), None),
        Progress::Untraceable => {
            cause = Some(Some(Cause::NoEffect).filter(|_| request.ticket == Ticket::Done))
        }
        Progress::Failed(detail) => cause = Some(Some(Cause::TaskFailed(detail))),
        Progress::Stuck => cause = Some(Some(Cause::TaskStuck)),
    }
    match cause {
        None => (table.entry.request, table.next) = (Some(request), next),
        Some(cause) => {
            (table.entry.request, table.has_lapsed) = (None, true);
            cause.into_iter().for_each(|cause| table.halt(cause));
        }
    }
}

/// Says where a table with no request open is.
fn locate(table: &mut ManagedTable, desired: &Desired) {
    let earlier = table.entry.instance.take();
    let gone = |known: Instance| {
        let presence = match known.presence {
            Presence::Recycled | Presence::Released => Presence::Recycled,
            // Under `Retain` it is a person who makes way for a rebuild.
            _ if known.replacement.is_some() => Presence::Recycled,
            _ => Presence::Lost,
        };
        Instance { presence, ..known }
    };
    let Some(found) = &table.found else { return table.entry.instance = earlier.map(gone) };
    let (listed, was) = (&found.table, earlier.as_ref().map(|earlier| earlier.presence));
    let same = earlier.clone().filter(|known| known.id == listed.id);
    let is_new = same.is_none();
    let this = |presence| Instance { id: listed.id.clone(), presence, ..same.clone().unwrap_or_default() };
    table.entry.instance = match (&found.claim, found.is_binned) {
        (Claim::Foreign(_), false) if Mark::of(&listed.memo) == Mark::Released(&desired.name) => {
            Some(this(Presence::Released))
        }
        (Claim::Foreign(_), _) => {
            earlier.map(|known| Instance { presence: Presence::Foreign, awaits_mark: false, ..known })
        }
        (_, true) => earlier
            .map(gone)
            .filter(|it| !is_new || it.presence == Presence::Lost)
            .or(Some(this(Presence::Recycled))),
        (claim, false) => {
            let known = this(Presence::Live);
            Some(Instance {
                version: listed.version(),
                awaits_mark: known.awaits_mark && *claim != Claim::Ours,
                capacity: known.capacity.map(|applied| capacity::compared(applied, listed.capacity)),
                ..known
            })
        }
    };
    if table.presence() == Some(Presence::Live) && (is_new || was != Some(Presence::Live)) {
        table.tell(Rule::TableAdded.id(), "exists already, and is taken on");
    }
}

fn check_health(table: &mut ManagedTable, activity: &Activity) {
    match table.live().map(|live| &live.health) {
        _ if table.found.is_some() && table.in_reach().is_none() => {}
        Some(Health::Busy(status)) => table.next = Next::Wait(Some(format!("has the status {status:?}"))),
        _ if activity.pending_application(&table.name).is_some() => {
            table.next = Next::Wait(Some(IN_THE_CONSOLE.into()))
        }
        _ if activity.is_busy_with(&table.name) => table.next = Next::Wait(None),
        Some(Health::Broken(fault)) => table.halt(Cause::Reported(fault.clone())),
        _ => {}
    }
}
