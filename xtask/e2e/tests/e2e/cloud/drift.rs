use super::*;

for_both!(changes_by_hand_are_reported_and_not_undone);

fn changes_by_hand_are_reported_and_not_undone(variant: Variant) {
    let rig = Rig::applied(variant, "--resync 1s", json!({}));
    rig.lab.submit("t", &two_tables(1, 1), Applied);
    let changes = rig.changes();
    rig.cloud.alter_table(GROUP, "player", &version(2)["game.proto"]);
    rig.cloud.erase_table(GROUP, "guild");

    let drifted = rig.lab.await_status("t", |status| {
        states(status) == [("guild", TableState::Lost), ("player", TableState::Drifted)]
    });
    assert_eq!(ready(&drifted).0, "Drifted");
    assert_has!(ready(&drifted).1, "guild", "player", "f3");
    rig.operator.await_reconciles(2);
    assert_eq!((rig.lab.status("t"), rig.changes()), (drifted, changes));

    // The files catch up with the one change, and the other is approved.
    let lost = rig.lab.submit("t", &two_tables(1, 2), Drifted);
    assert_eq!(
        Vec::from_iter(lost.plan.iter().flat_map(|plan| &plan.changes).map(|change| &change.rule)),
        ["table-lost"]
    );
    rig.approve(&lost);
    rig.lab.await_reason("t", Applied);
    assert_eq!((rig.live().len(), rig.fields("player").len()), (2, 3));

    // That approval does not cover the next loss.
    rig.cloud.erase_table(GROUP, "guild");
    rig.lab.await_reason("t", Drifted);
    assert_eq!(rig.live(), ["player"]);
}

#[test]
fn a_copy_of_the_record_that_is_lost_is_uploaded_again() {
    let rig = Rig::applied(External, "--resync 1s", json!({}));
    rig.assert_no_leftover_files();
    let copy = rig.cloud.files().into_iter().find(is_record_copy).unwrap();
    rig.cloud.delete_file(copy.id);
    until("a new copy", || rig.cloud.files().iter().any(is_record_copy));
}

#[test]
fn a_field_dropped_by_hand_is_put_back_only_with_approval() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.alter_table(GROUP, "player", &version(0)["game.proto"]);
    rig.resync();
    let drifted = rig.lab.await_reason("t", Drifted);
    assert_eq!(rig.fields("player"), ["id"]);

    rig.approve(&drifted);
    rig.lab.await_reason("t", Applied);
    assert_eq!(rig.fields("player"), ["id", "f2"]);
}

#[test]
fn a_table_binned_by_hand_clears_when_recovered_by_hand_or_by_approval() {
    let rig = Rig::applied(External, "", json!({}));
    let id = rig.cloud.table(GROUP, "player").unwrap().id;
    for by_hand in [true, false] {
        rig.cloud.recycle_table(GROUP, "player");
        rig.resync();
        let lost = rig.lab.await_reason("t", Drifted);
        if by_hand {
            rig.cloud.recover_table(GROUP, "player")
        } else {
            rig.approve(&lost)
        }
        rig.lab.await_reason("t", Applied);
        assert_eq!(rig.cloud.table(GROUP, "player").unwrap().id, id);
    }
}

#[test]
fn drift_is_not_forgotten_while_another_table_is_in_conflict_or_this_one_fails() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.create_tables(GROUP, &file(table("guild", ""))["game.proto"], "");
    rig.cloud.reject_table(GROUP, "player", "the balance is too low");
    rig.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 500 } } }));
    rig.lab.await_reason("t", CloudRejected);

    rig.lab.submit("t", &two_tables(0, 1), TableConflict);
    rig.cloud.alter_table(GROUP, "player", &version(0)["game.proto"]);
    rig.resync();
    rig.lab.await_reason("t", TableConflict);
    rig.cloud.accept_table(GROUP, "player");
    rig.lab.submit("t", &version(1), Drifted);
    assert_eq!(rig.fields("player"), ["id"]);
}

#[test]
fn an_approval_that_is_withdrawn_before_it_is_acted_on_creates_no_empty_table() {
    let rig = Rig::applied(External, "", json!({}));
    rig.cloud.erase_table(GROUP, "player");
    rig.lab.patch_spec("t", json!({ "suspend": true }));
    rig.approve(&rig.lab.await_reason("t", Drifted));
    rig.lab.await_reason("t", Suspended);

    rig.lab.patch_spec("t", json!({ "suspend": null, "approvedPlan": null }));
    rig.lab.await_reason("t", Drifted);
    assert!(rig.live().is_empty());
}
