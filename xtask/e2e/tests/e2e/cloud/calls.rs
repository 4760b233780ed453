//! What is not asked of the service, and what must hold all the same. The counts are in the benchmark.

use std::{collections::BTreeSet, time::Duration};

use tcaplus_simulator::{Call, Fate, SECRET_ID, TaskFilters};

use super::*;

fn in_group(n: usize) -> Value {
    json!({ "tableGroupId": n.to_string() })
}

fn lists_files(call: &Call) -> bool {
    call.action == "DescribeIdlFileInfos" && call.body["IdlFileIds"].is_null()
}

#[test]
fn an_edit_lists_no_files_and_leaves_none_behind() {
    let rig = Rig::applied(External, "", json!({}));
    let created = rig.cloud.call_count();
    (2..5).for_each(|count| drop(rig.lab.submit("t", &version(count), Applied)));
    rig.assert_no_leftover_files();
    assert!(!rig.cloud.calls_after(created).iter().any(lists_files));
}

#[test]
fn after_a_crash_old_and_new_leftovers_are_found_among_many_files_and_a_strangers_stay() {
    let mut rig = Rig::applied(External, IMPATIENT, json!({}));
    (0..1200).for_each(|_| rig.cloud.upload("strangers", ""));
    let mut once = Some(Fate::Hang);
    rig.cloud
        .intercept(move |call| once.take_if(|_| call.action == "CompareIdlFiles").unwrap_or(Fate::Serve));
    rig.cloud.hold_tasks();
    rig.lab.edit("t", &version(2));
    until("the alter", || rig.cloud.running_tasks() == 1);
    rig.operator.stop();
    rig.cloud.release_tasks();
    rig.restart();

    rig.lab.await_all_applied(1, &version(2));
    let ours = rig.cloud.files().into_iter().filter(|file| file.name != "strangers" && !is_record_copy(file));
    assert_eq!(Vec::from_iter(ours.map(|file| file.id)), rig.cloud.table(GROUP, "player").unwrap().file_ids);
    assert_eq!(rig.cloud.files().len(), 1202);
}

#[test]
fn a_running_delete_is_found_in_a_long_log_however_the_service_filters() {
    use TaskFilters::*;
    for filters in [Work, Ignored, Refused, MatchWholeContent, MissDeletes] {
        let mut rig = Rig::applied(External, "", recycle());
        rig.cloud.set_task_filters(filters);
        rig.cloud.add_old_tasks(&[GROUP, "2"], 5000);
        let before = rig.lab.status("t").record;
        rig.cloud.hold_tasks();
        rig.lab.retire("t");
        until("the delete", || rig.cloud.running_tasks() == 1);
        rig.operator.stop();
        // With its request forgotten, only the service can say that the table is being deleted.
        rig.lab.patch(Tcaplus, "t/status", json!({ "status": { "record": before } }));
        rig.cloud
            .files()
            .into_iter()
            .filter(is_record_copy)
            .for_each(|it| rig.cloud.rename_file(it.id, "lost"));
        rig.restart();
        rig.operator.await_reconciles(3);

        rig.cloud.release_tasks();
        rig.lab.await_gone(Tcaplus, "t");
        assert_eq!((rig.count("DeleteTables"), rig.cloud.recycled(GROUP).len()), (1, 1), "{filters:?}");
        assert!(rig.cloud.calls().iter().all(|call| call.body["Offset"].as_u64() < Some(200)), "{filters:?}");
    }
}

#[test]
fn a_file_that_many_groups_use_is_fetched_once_for_each_key() {
    let rig = Rig::new(External, "");
    rig.cloud.create_tables(GROUP, &two_tables(1, 1)["game.proto"], "");
    add_other_key(&rig);
    let mut spec = spec(json!({ "adopt": true }));
    spec["suspend"] = true.into();
    for (name, secret) in [("a", "tencent"), ("b", "tencent"), ("c", "other"), ("d", "tencent")] {
        spec["target"]["credentialsSecretRef"]["name"] = secret.into();
        rig.lab.add(External, name, &version(1), spec.clone());
    }
    ["a", "b", "c", "d"].iter().for_each(|name| drop(rig.lab.await_reason(name, Suspended)));
    rig.lab.submit("a", &two_tables(1, 1), Suspended);

    let fetches = rig
        .cloud
        .calls()
        .into_iter()
        .filter(|call| call.action == "DescribeIdlFileInfos" && !lists_files(call));
    let mut keys = Vec::from_iter(fetches.map(|call| call.secret_id));
    keys.sort();
    assert_eq!(keys, ["other-id", SECRET_ID]);
}

fn add_other_key(rig: &Rig) {
    rig.cloud.add_key("other-id", "other-key", None);
    let data = json!({ "TENCENTCLOUD_SECRET_ID": "other-id", "TENCENTCLOUD_SECRET_KEY": "other-key" });
    rig.lab.create(Secret, "other", json!({ "stringData": data }));
}

#[test]
fn an_account_that_hangs_holds_up_no_other_however_many_secrets_hold_its_key() {
    let rig = Rig::new(External, "--concurrency 2 --tencent-timeout 10m");
    add_other_key(&rig);
    let key = rig.lab.get(Secret, "tencent")["data"].take();
    rig.lab.set_config_map("p", &version(1));
    for n in 1..=12 {
        let name = format!("t{n}");
        rig.lab.create(Secret, &name, json!({ "data": key }));
        let mut spec = spec(in_group(n));
        (spec["configMapRef"], spec["target"]["credentialsSecretRef"]) =
            (json!({ "name": "p" }), json!({ "name": name }));
        rig.lab.create(Tcaplus, &name, json!({ "spec": spec }));
    }
    rig.lab.await_all_applied(12, &version(1));
    rig.operator.settle();
    rig.cloud.intercept(|call| if call.secret_id == SECRET_ID { Fate::Hang } else { Fate::Serve });
    rig.lab.set_config_map("p", &version(2));
    until("its workers to hang", || rig.operator.metric("tcaplus_queue_depth") == 8.0);

    rig.add(
        "other",
        &version(1),
        json!({ "tableGroupId": "99", "credentialsSecretRef": { "name": "other" } }),
    );
    rig.lab.await_reason("other", Applied);
}

#[test]
fn a_fleet_keeps_to_the_limit_of_each_action_and_its_metrics_count_every_call() {
    const RATE: u32 = 5;
    let rig = Rig::new(External, &format!("--tencent-action-rate {RATE}"));
    let mut once = Some(Fate::Fail("RequestLimitExceeded"));
    rig.cloud.intercept(move |call| once.take_if(|_| call.action == "DescribeTables").unwrap_or(Fate::Serve));
    let start = std::time::Instant::now();
    (1..=10).for_each(|n| rig.add(&format!("t{n}"), &version(1), in_group(n)));
    rig.lab.await_all_applied(10, &version(1));
    rig.operator.await_idle();

    let calls = rig.cloud.calls();
    for action in BTreeSet::from_iter(calls.iter().map(|call| &call.action)) {
        let times = Vec::from_iter(calls.iter().filter(|call| call.action == *action).map(|call| call.at));
        assert!(
            times[times.len() - 1] - start >= Duration::from_secs(times.len() as u64 - 1) / RATE,
            "{action}"
        );
        let counted = rig.operator.metric(&format!("tcaplus_cloud_calls_total{{action=\"{action}\""));
        assert_eq!(counted, times.len() as f64, "{action}");
    }
    let throttled = "tcaplus_cloud_calls_total{action=\"DescribeTables\",outcome=\"throttled\"}";
    assert_eq!(rig.operator.metric(throttled), 1.0);
    assert!(rig.operator.metric("tcaplus_cloud_rate_limit_wait_seconds_total") > 0.0);
}
