//! History goes on from what a release recorded.

use super::*;

#[test]
fn the_next_version_stands_above_the_stored_ones() {
    for (scene, spec, well) in both_ways("history", [External, Owned]) {
        scene
            .stored(|old| {
                old.add(&version(1), spec, well);
                old.lab.submit("t", &with_guild(3), well);
                old.approve(&old.lab.submit("t", &with_guild(2), ApprovalRequired));
                old.lab.await_verdict("t", &with_guild(2), well);
                old.lab.submit("t", &two_tables(&fields(7), &fields(2)), well);
                old.await_pruned_files();
            })
            .then(|new| {
                new.assert_at_rest(well);
                let history = new.lab.submit("t", &two_tables(&fields(8), &fields(2)), well).history;
                assert_eq!((history.len(), history[0].changes.change_count), (5, 1));
                assert_eq!(history[1..], new.before.status.history);
                let printed = String::from_utf8(new.lab.plugin("history t", "").stdout).unwrap();
                assert_has!(printed, new.before.stored["history"][1]["approvedPlan"].as_str().unwrap());
            });
    }
}

/// `guild` has lost a field, with an approval. The service refused to add one to `player`.
#[test]
fn what_was_partly_applied_is_in_the_version_that_it_belongs_to() {
    Scene::new("partly-applied", External)
        .stored(|old| {
            old.add(&two_tables(&fields(1), &fields(1)), policy("Retain"), Applied);
            old.cloud.reject_table(GROUP, "player", "the balance is too low");
            old.approve(&old.lab.submit("t", &with_guild(2), ApprovalRequired));
            old.lab.await_reason("t", CloudRejected);
            until("a part", || old.lab.get(Tcaplus, "t")["status"]["partlyApplied"].is_object());
        })
        .then(|new| {
            new.cloud.accept_table(GROUP, "player");
            let history = new.lab.await_verdict("t", &with_guild(2), Applied).history;
            let changes = &history[0].changes;
            let rules = Vec::from_iter(changes.changes.iter().map(|change| change.rule.as_str()));
            assert_eq!((history.len(), rules), (2, vec!["field-removed", "field-added"]));
            let approval = new.before.stored["partlyApplied"]["approvedPlan"].as_str().unwrap();
            assert_eq!(changes.approved_plan.as_deref(), Some(approval));
            new.assert_fields("player", &["id", "f2", "f3"]);
        });
}
