//! Stories that chance seldom or never tells.

use tcaplus_api::{DeletionPolicy, Reason};

use crate::{
    files::Shape,
    story::{Console, Ending, Fate, Faults, Quirks, Step, User},
    world::World,
};

const F3: Shape = Shape(0b0010);
const F2_F3: Shape = Shape(0b0011);
const STRING_F2_F3: Shape = Shape(0b1011);

impl World {
    /// Resource 0 recycles, and has `player` live with `f2` and `f3`.
    fn applied(quirks: Quirks) -> Self {
        let mut world = Self::new(quirks);
        assert_eq!(world.after(0, [create(), player(F2_F3)]).0, Reason::Applied);
        world
    }

    fn edit(&mut self, slot: usize, edits: impl IntoIterator<Item = User>) {
        edits.into_iter().for_each(|edit| self.play(&Step::User(slot, edit)).unwrap());
    }

    fn look(&mut self, slot: usize) -> (Reason, String) {
        self.play(&Step::Reconcile(slot, Faults::default())).unwrap();
        self.slots[slot].resource.as_ref().unwrap().ready.clone().unwrap()
    }

    /// What the resource says once it has done all that it can.
    fn after(&mut self, slot: usize, edits: impl IntoIterator<Item = User>) -> (Reason, String) {
        self.edit(slot, edits);
        for _ in 0..6 {
            self.look(slot);
            while self.service.end_task(Ending::Done) {}
        }
        self.look(slot)
    }

    fn by_hand(&mut self, table: &'static str, action: Console) {
        self.play(&Step::Console(table, action)).unwrap();
    }

    fn player_id(&self) -> Option<String> {
        self.service.live("player").map(|table| table.id.clone())
    }
}

fn create() -> User {
    User::Create { target: true, policy: DeletionPolicy::Recycle, suspend: false }
}

fn player(shape: Shape) -> User {
    User::Declare("player", Some(shape))
}

#[test]
fn a_rebuild_for_a_reused_number_never_recovers_the_old_table() {
    for frees_binned_names in [true, false] {
        let mut world = World::applied(Quirks { frees_binned_names, ..Quirks::default() });
        let old = world.player_id();
        world.after(0, [player(F3)]);
        world.after(0, [User::Approve]);
        assert_eq!(world.after(0, [player(STRING_F2_F3)]).0, Reason::IncompatibleChange);
        world.after(0, [User::Rebuild("player", true)]);
        world.edit(0, [User::Approve]);
        world.look(0);

        // Anything that comes between the delete and the create will do.
        assert_eq!(world.after(0, [User::Suspend(true)]).0, Reason::Suspended);
        let mut ready = world.after(0, [User::Suspend(false)]);
        if !frees_binned_names {
            assert_eq!((ready.0, world.player_id()), (Reason::CloudRejected, None));
            world.by_hand("player", Console::Erase);
            ready = world.after(0, []);
        }
        assert_eq!(ready.0, Reason::Applied);
        assert_ne!(world.player_id(), old);
        let version = &world.slots[0].resource.as_ref().unwrap().status.history[0].changes;
        assert!(version.changes[0].rule == "table-rebuilt" && version.approved_plan.is_some(), "{version:?}");
    }
}

#[test]
fn two_restored_resources_that_adopt_from_each_other_come_to_rest() {
    let mut world = World::applied(Quirks::default());
    world.edit(0, [User::AdoptFrom(true), User::WipeStatus]);
    world.edit(1, [User::CopyFiles, create(), User::AdoptFrom(true)]);
    let rounds: Vec<_> = (0..3).map(|_| [1, 0].map(|slot| world.look(slot).0)).collect();
    assert_eq!(rounds[2], [Reason::TableConflict, Reason::Applied]);
}

#[test]
fn a_conflict_advises_deletion_only_where_that_recycles_nothing() {
    let mut world = World::applied(Quirks::default());
    let (reason, message) = world.after(1, [User::CopyFiles, create()]);
    assert!(reason == Reason::TableConflict && message.contains("delete it"), "{message}");

    let own_table = [User::Declare("player", None), User::Declare("mail", Some(F3))];
    assert_eq!(world.after(1, own_table).0, Reason::Applied);
    let (reason, message) = world.after(1, [player(F3)]);
    assert!(reason == Reason::TableConflict && !message.contains("delete"), "{message}");
    assert_eq!(world.after(1, [User::Declare("player", None)]).0, Reason::Applied);
}

#[test]
fn a_resource_that_has_yielded_a_table_can_leave_it_as_its_message_says() {
    let mut world = World::applied(Quirks::default());
    world.edit(0, [User::AdoptFrom(true)]);
    world.after(1, [User::CopyFiles, create(), User::AdoptFrom(true)]);
    let (_, message) = world.after(0, [User::Declare("player", None)]);
    assert!(message.contains("clear spec.target.adoptFrom first"), "{message}");
    assert_eq!(world.after(0, [User::AdoptFrom(false)]).0, Reason::Applied);
    assert_eq!(world.after(1, []).0, Reason::Applied);
}

#[test]
fn a_rebuild_whose_create_meets_an_outage_does_not_advise_erasing_the_old_table() {
    let mut world = World::applied(Quirks { frees_binned_names: true, ..Quirks::default() });
    world.after(0, [player(STRING_F2_F3), User::Rebuild("player", true)]);
    world.edit(0, [User::Approve]);
    world.look(0);
    world.service.end_task(Ending::Done);
    for (fate, mentions_erasing) in [(Fate::FirstTableUnavailable, false), (Fate::Denied, true)] {
        world.play(&Step::Reconcile(0, Faults { send: Some(fate), ..Faults::default() })).unwrap();
        let (_, message) = world.slots[0].resource.as_ref().unwrap().ready.as_ref().unwrap();
        assert!(message.contains("did not apply table player"), "{message}");
        assert_eq!(message.contains("Only if the create failed for its name, erase"), mentions_erasing);
        assert_eq!(message.contains("erase"), mentions_erasing);
    }
    assert_eq!(world.after(0, []).0, Reason::Applied);
}

#[test]
fn an_incompatible_edit_is_not_blamed_on_the_drift_of_another_table() {
    let mut world = World::applied(Quirks::default());
    world.after(0, [User::Declare("mail", Some(F3))]);
    world.by_hand("mail", Console::Alter(F2_F3));
    let (_, message) = world.after(0, [player(STRING_F2_F3)]);
    assert!(
        message.contains("add to the files: `int32 f2 = 2;`") && message.contains("revert it"),
        "{message}"
    );
    assert_eq!(world.after(0, [User::Declare("mail", Some(F2_F3)), player(F2_F3)]).0, Reason::Applied);
}

#[test]
fn an_approval_that_is_too_old_to_remove_what_is_kept_is_said_to_be() {
    let mut world = World::applied(Quirks::default());
    assert!(!world.after(0, [User::Keep(true), player(F3)]).1.contains("approv"));
    world.after(0, [User::Approve]);
    world.after(0, [player(F2_F3)]);
    let (reason, message) = world.after(0, [player(F3)]);
    assert!(reason == Reason::Applied && message.contains("clear spec.approvedPlan first"), "{message}");
    world.after(0, [User::Withdraw]);
    world.after(0, [User::Approve]);
    assert_eq!(world.service.live("player").unwrap().shape, F3);
}

#[test]
fn a_table_that_a_person_recovers_during_its_rebuild_is_not_binned_again_unasked() {
    let mut world = World::applied(Quirks::default());
    let old = world.player_id();
    world.after(0, [player(STRING_F2_F3), User::Rebuild("player", true)]);
    assert_eq!((world.after(0, [User::Approve]).0, world.player_id()), (Reason::CloudRejected, None));

    world.by_hand("player", Console::Recover);
    assert_eq!((world.after(0, []).0, world.player_id()), (Reason::ApprovalRequired, old));
    world.after(0, [User::Withdraw]);
    world.after(0, [User::Approve]);
    assert_eq!(world.player_id(), None);
}

#[test]
fn a_deletion_waits_for_a_running_delete_that_its_status_has_lost() {
    let mut world = World::applied(Quirks::default());
    world.edit(0, [User::Delete]);
    world.look(0);
    world.slots[0].resource.as_mut().unwrap().status.tables.clear();
    for _ in 0..3 {
        assert_eq!(world.look(0).0, Reason::Applying);
    }

    assert!(world.service.end_task(Ending::Done));
    world.play(&Step::Reconcile(0, Faults::default())).unwrap();
    assert!(world.slots[0].resource.is_none());
    assert_eq!((world.player_id(), world.tally.deletes), (None, 1));
}

#[test]
fn a_deletion_names_the_console_for_a_delete_that_its_status_has_lost() {
    let mut world = World::new(Quirks { needs_approval: true, ..Quirks::default() });
    world.after(0, [create(), player(F2_F3)]);
    world.service.decide_application(true);
    assert_eq!(world.after(0, []).0, Reason::Applied);
    world.after(0, [User::Delete]);
    world.slots[0].resource.as_mut().unwrap().status.tables.clear();
    let (_, message) = world.after(0, []);
    assert!(message.contains("player is waiting for approval in the Tencent Cloud console"), "{message}");
}
