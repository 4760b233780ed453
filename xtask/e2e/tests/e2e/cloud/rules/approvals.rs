//! An approval releases one loss, once.

use super::*;

for_both!(a_replayed_approval_does_not_remove_the_field_a_second_time);

/// As `git revert` and `helm rollback` do: the files and the approval come back, in either order.
fn a_replayed_approval_does_not_remove_the_field_a_second_time(variant: Variant) {
    let rig = Rig::new(variant, "");
    for ((policy, reason), name) in POLICIES.into_iter().zip(["1", "2"]) {
        rig.open(name, &gold_and_guild(), realm(name, policy));
        let used = rig.lose(name, &gold());
        assert_eq!(rig.hero(name), "gold");
        for approval_comes_first in [true, false] {
            rig.lab.patch_spec(name, json!({ "approvedPlan": null }));
            rig.lab.submit(name, &gold_and_guild(), Applied);
            if approval_comes_first {
                rig.set_approval(name, &used);
            }
            rig.lab.edit(name, &gold());
            rig.set_approval(name, &used);
            assert_ne!(plan_id(&rig.lab.await_verdict(name, &gold(), reason)), used);
            assert_eq!(rig.hero(name), "gold guild", "{policy}");
        }
        rig.lose(name, &gold());
        assert_eq!(rig.hero(name), "gold");
    }
}

#[test]
fn a_used_approval_is_spent_without_a_target_too() {
    let rig = Rig::new(External, "");
    rig.lab.add(External, "t", &gold_and_guild(), json!({}));
    rig.lab.await_reason("t", Accepted);
    rig.lose("t", &gold());
    rig.lab.submit("t", &gold_and_guild(), Accepted);
    assert_has!(ready(&rig.lab.submit("t", &gold(), ApprovalRequired)).1, "The present approval is spent.");
}

#[test]
fn a_used_approval_that_stays_in_the_spec_is_still_spent_after_a_restore() {
    for (policy, reason) in POLICIES {
        let mut rig = Rig::with(&gold_and_guild(), realm(GROUP, policy));
        rig.lose("t", &gold());
        rig.lab.submit("t", &gold_and_guild(), Applied);
        let next = plan_id(&rig.lab.submit("t", &gold(), reason));
        rig.restore(|_| {});
        assert_eq!(plan_id(&rig.lab.await_reason("t", reason)), next);
        assert_eq!(rig.hero(GROUP), "gold guild", "{policy}");
    }
}

#[test]
fn an_id_that_a_new_realm_finds_in_the_shared_base_does_not_approve_its_first_rollback() {
    let rig = Rig::with(&gold_and_guild(), realm(GROUP, "Keep"));
    let used = rig.lose("t", &gold());
    // It opens before the release, or with it.
    for (at, first) in [gold(), gold_and_guild()].iter().enumerate() {
        for (policy, reason) in POLICIES {
            let name = &format!("{}", 10 + 2 * at + usize::from(policy == "Keep"));
            let mut spec = realm(name, policy);
            spec["approvedPlan"] = used.as_str().into();
            rig.open(name, first, spec);
            rig.lab.submit(name, &gold_and_guild(), Applied);
            assert_ne!(plan_id(&rig.lab.submit(name, &gold(), reason)), used);
            assert_eq!(rig.hero(name), "gold guild", "{policy}");
        }
    }
}
