//! A table only grows, unless a loss is approved.

use super::*;

for_both!(the_release_after_a_rollback_adds_its_field_beside_the_kept_one);

fn the_release_after_a_rollback_adds_its_field_beside_the_kept_one(variant: Variant) {
    let rig = Rig::new(variant, "");
    rig.open("t", &gold_and_guild(), realm(GROUP, "Keep"));
    rig.lab.submit("t", &gold(), Applied);
    let next = rig.lab.submit("t", &gold_and_gems(), Applied);
    assert_eq!(rig.hero(GROUP), "gems gold guild");
    assert_has!(next.retained[0].message, "guild");

    rig.lose("t", &gold_and_gems());
    assert_eq!(rig.hero(GROUP), "gems gold");
}

#[test]
fn a_loss_has_one_id_under_either_policy() {
    let rig = Rig::new(External, "");
    let [held, kept] = [("1", POLICIES[0]), ("2", POLICIES[1])].map(|(group, (policy, reason))| {
        rig.open(group, &gold_and_guild(), realm(group, policy));
        plan_id(&rig.lab.submit(group, &gold_and_gems(), reason))
    });
    assert_eq!(held, kept);
    assert_eq!([rig.hero("1"), rig.hero("2")], ["gold guild", "gems gold guild"]);
}

#[test]
fn additions_go_ahead_while_an_approved_loss_waits_for_its_turn() {
    for (policy, _) in POLICIES {
        let rig = Rig::new(External, "");
        rig.open_waves(&gold_and_guild(), &[&["canary"], &["late"]]);
        rig.lab.patch_spec("late", json!({ "removalPolicy": policy }));
        let id = plan_id(&rig.lab.submit("canary", &gold_and_gems(), Applied));
        rig.lab.edit("late", &gold_and_gems());
        rig.lab.await_status("late", |status| status.plan.is_some());
        rig.set_approval("late", &id);
        until("the addition", || rig.hero("late").contains("gems"));
        rig.lab.await_reason("late", WaitingForRollout);
        assert_eq!(rig.hero("late"), "gems gold guild", "{policy}");

        rig.set_approval("canary", &id);
        rig.lab.await_reason("late", Applied);
        assert_eq!([rig.hero("canary"), rig.hero("late")], ["gems gold"; 2], "{policy}");
    }
}
