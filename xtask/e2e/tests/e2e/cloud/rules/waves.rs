//! A realm makes a change only when every realm before it has that change now.

use super::*;

impl Rig {
    /// Realms under `Keep`, each on its own ConfigMap and in a table group of its name. Each wave follows the last.
    pub(super) fn open_waves(&self, files: &proto::Files, waves: &[&[&str]]) {
        for (wave, names) in waves.iter().enumerate() {
            for name in *names {
                self.cloud.set_group(name, name);
                self.lab.set_config_map(name, files);
                let mut spec = realm(name, "Keep");
                spec["configMapRef"] = json!({ "name": name });
                if wave > 0 {
                    spec["rollout"] =
                        json!({ "after": { "matchLabels": { "wave": (wave - 1).to_string() } } });
                }
                let labels = json!({ "wave": wave.to_string() });
                self.lab.create(Tcaplus, name, json!({ "metadata": { "labels": labels }, "spec": spec }));
            }
        }
        waves.concat().iter().for_each(|name| drop(self.lab.await_verdict(name, files, Applied)));
    }

    pub(super) fn set_soak(&self, name: &str, soak: &str) {
        self.lab.patch_spec(name, json!({ "rollout": { "soak": soak } }));
    }
}

#[test]
fn a_removal_that_is_approved_for_the_whole_fleet_goes_to_the_canary_then_soaks() {
    let (rig, rest) = (Rig::new(External, ""), ["a", "b", "c", "d", "e", "f", "g", "h", "i"]);
    rig.open_waves(&gold_and_guild(), &[&["zulu"], &rest]);
    for name in rest {
        rig.set_soak(name, "1h");
        rig.lab.submit(name, &gold(), Applied);
    }
    let id = plan_id(&rig.lab.submit("zulu", &gold(), Applied));
    let approved = rig.lab.plugin(&format!("approve -l wave --plan {id} --yes"), "");
    assert!(approved.status.success(), "{approved:?}");
    for name in rest {
        rig.await_saying(name, "Soaking until");
    }
    assert_eq!(rig.hero("zulu"), "gold");
    assert_eq!(rest.map(|name| rig.hero(name)), ["gold guild"; 9]);

    rest.iter().for_each(|name| rig.set_soak(name, "1s"));
    rest.iter().for_each(|name| drop(rig.lab.await_reason(name, Applied)));
    assert_eq!(rest.map(|name| rig.hero(name)), ["gold"; 9]);
}

#[test]
fn a_step_back_to_an_earlier_config_map_reaches_the_canary_first() {
    let rig = Rig::new(External, "");
    rig.open_waves(&gold(), &[&["canary"], &["late"]]);
    rig.lab.set_config_map("tables-1", &gold());
    rig.lab.set_config_map("tables-2", &gold_and_guild());
    let step = |config_map: &str, approved: Option<String>, from: &str, to: &str| {
        let spec = json!({ "configMapRef": { "name": config_map }, "approvedPlan": approved });
        rig.lab.patch_spec("late", spec.clone());
        rig.lab.await_reason("late", WaitingForRollout);
        assert_eq!(rig.hero("late"), from);
        rig.lab.patch_spec("canary", spec);
        rig.lab.await_reason("late", Applied);
        assert_eq!([rig.hero("canary"), rig.hero("late")], [to; 2]);
    };
    step("tables-2", None, "gold", "gold guild");
    rig.open("probe", &gold_and_guild(), realm(GROUP, "Keep"));
    step("tables-1", Some(rig.lose("probe", &gold())), "gold guild", "gold");
    step("tables-2", None, "gold", "gold guild");
}

#[test]
fn a_release_that_the_canary_has_given_up_is_not_taken_and_the_realm_says_why() {
    for is_dropped in [false, true] {
        let rig = Rig::new(External, "");
        rig.open_waves(&gold(), &[&["canary"], &["early"], &["late"]]);
        rig.lab.submit("canary", &gold_and_guild(), Applied);
        rig.lab.submit("early", &gold_and_guild(), Applied);
        rig.lab.submit("canary", &gold(), Applied);
        if is_dropped {
            rig.lose("canary", &gold());
        }
        rig.lab.edit("late", &gold_and_guild());
        let waiting = rig.await_saying("late", "given up in canary");
        assert_has!(waiting.condition("RolloutAbandoned").unwrap().message, "guild");
        assert_eq!((ready(&waiting).0, &*rig.hero("late")), ("WaitingForRollout", "gold"));

        rig.lab.edit("canary", &gold_and_guild());
        assert_eq!(rig.lab.await_reason("late", Applied).condition("RolloutAbandoned"), None);
        assert_eq!(rig.hero("late"), "gold guild");
    }
}

#[test]
fn a_waiting_realm_names_only_the_one_with_other_files_and_what_it_lacks() {
    let (rig, wave) = (Rig::new(External, ""), ["asia", "europe", "india", "pacific"]);
    rig.open_waves(&gold(), &[&wave, &["late"]]);
    wave[..3].iter().for_each(|name| drop(rig.lab.submit(name, &gold_and_guild(), Applied)));
    rig.lab.submit("pacific", &gold_and_gems(), Applied);
    rig.lab.edit("late", &gold_and_guild());
    let waiting = rig.await_saying("late", "the files of pacific:");
    let message = ready(&waiting).1;
    assert!(message.contains("guild") && !wave[..3].iter().any(|name| message.contains(name)), "{message}");
    assert_eq!(rig.hero("late"), "gold");
}

#[test]
fn one_realm_of_a_suspended_fleet_can_be_resumed_and_resized() {
    let rig = Rig::new(External, "");
    rig.open_waves(&gold(), &[&["canary"], &["late"]]);
    for (files, read_cu, reason) in [(gold(), 800, Applied), (gold_and_guild(), 900, WaitingForRollout)] {
        for name in ["canary", "late"] {
            rig.lab.patch_spec(name, json!({ "suspend": true }));
            rig.lab.edit(name, &files);
        }
        rig.lab
            .patch_spec("late", json!({ "suspend": false, "target": { "capacity": { "readCu": read_cu } } }));
        rig.lab.await_verdict("late", &files, reason);
        assert_eq!(rig.cloud.table("late", "hero").unwrap().capacity.read_cu, read_cu);
        assert_eq!(rig.hero("late"), "gold");
    }
}

#[test]
fn an_edit_costs_each_realm_of_a_long_chain_about_as_much_as_of_a_short_one() {
    let [short, long] = [3, 12].map(|length| {
        let (rig, names) = (Rig::new(External, ""), Vec::from_iter((0..length).map(|n| format!("r{n}"))));
        let waves = Vec::from_iter(names.iter().map(|name| [name.as_str()]));
        rig.open_waves(&gold(), &Vec::from_iter(waves.iter().map(|wave| &wave[..])));
        for name in &names {
            rig.lab.patch_spec(name, json!({ "configMapRef": { "name": "r0" } }));
            rig.lab.await_reason(name, Applied);
        }
        let spent = || {
            rig.operator.await_idle();
            [rig.operator.metric("tcaplus_reconciles_total"), rig.cloud.call_count() as f64]
        };
        let before = spent();
        rig.lab.edit("r0", &gold_and_guild());
        rig.lab.await_verdict(&names[length - 1], &gold_and_guild(), Applied);
        let after = spent();
        [0, 1].map(|figure| (after[figure] - before[figure]) / length as f64)
    });
    // A realm's message changes as each of the last three before it is done, and for none before those.
    assert!(
        long[0] <= short[0] + 4.0 && long[1] <= 1.5 * short[1],
        "reconciles and calls: {short:?}, {long:?}"
    );
}

#[test]
fn a_rebuild_for_a_smaller_size_waits_for_the_canary() {
    let [large, small] =
        [128, 64].map(|size| hero(&format!("string name = 3 [(tcaplusservice.tcaplus_size) = {size}];")));
    let rig = Rig::new(External, "");
    rig.open_waves(&large, &[&["canary"], &["late"]]);
    for name in ["canary", "late"] {
        let spec = json!({ "removalPolicy": "Hold", "rebuild": ["hero"], "target": recycle() });
        rig.lab.patch_spec(name, spec);
        rig.lab.await_reason(name, Applied);
    }
    let id = plan_id(&rig.lab.submit("late", &small, ApprovalRequired));
    rig.set_approval("late", &id);
    rig.await_saying("late", "the files of canary");
    assert_eq!(rig.count("DeleteTables"), 0);
}

#[test]
fn a_rollback_that_the_canary_has_yet_to_see_stops_the_next_wave() {
    let mut rig = Rig::new(External, "");
    rig.open_waves(&gold(), &[&["canary"], &["late"]]);
    rig.lab.submit("canary", &gold_and_guild(), Applied);
    rig.operator.stop();
    rig.lab.edit("canary", &gold());
    rig.lab.edit("late", &gold_and_guild());
    let shard = format!("--tencent-endpoint {} --selector wave=1", rig.cloud.endpoint());
    rig.operator = rig.lab.start(External, &shard);
    rig.await_saying("late", "Waiting for canary to see an edit");
    assert_eq!(rig.hero("late"), "gold");

    rig.lab.edit("canary", &gold_and_guild());
    rig.lab.await_reason("late", Applied);
    assert_eq!(rig.hero("late"), "gold guild");
}

#[test]
fn a_table_that_a_renamed_canary_left_live_is_not_removed_from_the_next_wave() {
    let rig = Rig::new(External, "");
    rig.open_waves(&hero_and_mail(), &[&["canary"], &["late"]]);
    rig.lab.submit("canary", &gold(), Applied);
    let mut renamed = realm("canary", "Keep");
    renamed["target"]["adoptFrom"] = rig.qualified("canary").into();
    renamed["configMapRef"] = json!({ "name": "canary" });
    rig.lab.create(Tcaplus, "first", json!({ "metadata": { "labels": { "wave": "0" } }, "spec": renamed }));
    rig.prune("canary");
    rig.lab.await_reason("first", Applied);

    rig.lab.patch_spec("late", json!({ "target": recycle() }));
    let id = plan_id(&rig.lab.submit("late", &gold(), Applied));
    rig.set_approval("late", &id);
    rig.await_saying("late", "is still live: mail in first");
    assert_eq!(rig.count("DeleteTables"), 0);

    rig.lab.patch_spec("first", json!({ "target": { "adoptFrom": null } }));
    rig.lab.await_reason("late", Applied);
    assert_eq!(rig.cloud.recycled("late").len(), 1);
}

#[test]
fn an_erased_table_is_repaired_while_the_canary_is_suspended() {
    let rig = Rig::new(External, "");
    rig.open_waves(&gold(), &[&["canary"], &["late"]]);
    rig.lab.patch_spec("canary", json!({ "suspend": true }));
    rig.cloud.erase_table("late", "hero");
    rig.set_soak("late", "1s");
    rig.set_approval("late", &plan_id(&rig.lab.await_reason("late", Drifted)));
    rig.lab.await_reason("late", Applied);
    assert_eq!(rig.hero("late"), "gold");
}
