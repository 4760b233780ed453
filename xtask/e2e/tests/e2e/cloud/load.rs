use std::time::Duration;

use super::*;

fn in_group(n: usize) -> Value {
    json!({ "tableGroupId": (n + 1).to_string() })
}

#[test]
fn two_hundred_resources_on_one_config_map_write_only_for_real_changes() {
    let rig = Rig::new(External, "");
    rig.lab.set_config_map("p", &version(1));
    for n in 0..200 {
        let mut spec = spec(in_group(n));
        spec["configMapRef"] = json!({ "name": "p" });
        rig.lab.create(Tcaplus, &format!("t{n}"), json!({ "spec": spec }));
    }
    rig.lab.await_all_applied(200, &version(1));
    rig.operator.settle();
    let (calls, writes) = (rig.cloud.calls().len(), rig.cloud.writes().len());

    rig.lab.patch(ConfigMap, "p", json!({ "metadata": { "labels": { "x": "y" } } }));
    rig.operator.settle();
    assert_eq!(rig.cloud.calls().len(), calls);
    let commented = file(table("player", &fields(1)) + "// a comment");
    rig.lab.set_config_map("p", &commented);
    rig.lab.await_all_applied(200, &commented);
    assert_eq!(rig.cloud.writes().len(), writes);

    rig.cloud.hold_tasks();
    (2..=21).for_each(|count| rig.lab.set_config_map("p", &version(count)));
    rig.cloud.release_tasks();
    rig.lab.await_all_applied(200, &version(21));
    assert!(rig.cloud.all_tables().iter().all(|table| table.fields.len() == 22));
    assert!(rig.cloud.writes().iter().filter(|call| call.action == "ModifyTables").count() <= 2 * 200);
}

#[test]
fn a_fleet_follows_its_alters_by_the_tables_name_and_lists_every_table_before_the_next_write() {
    const REALMS: usize = 24;
    let rig = Rig::new(External, "");
    rig.lab.set_config_map("p", &two_tables(1, 1));
    for n in 0..REALMS {
        let mut spec = spec(in_group(n));
        spec["configMapRef"] = json!({ "name": "p" });
        rig.lab.create(Tcaplus, &format!("t{n}"), json!({ "spec": spec }));
    }
    rig.lab.await_all_applied(REALMS, &two_tables(1, 1));

    rig.cloud.hold_tasks();
    rig.lab.set_config_map("p", &two_tables(1, 2));
    until("every alter", || rig.count("ModifyTables") == REALMS);
    assert!(rig.cloud.calls().iter().any(|call| call.body["Filters"][0]["Value"] == "player"));
    rig.cloud.recycle_table(GROUP, "guild");
    rig.cloud.release_tasks();
    let has_fields = |count| rig.cloud.all_tables().iter().filter(|it| it.fields.len() == count).count();
    until("every alter to end", || has_fields(3) == REALMS);

    rig.lab.set_config_map("p", &two_tables(1, 3));
    rig.lab.await_verdict("t0", &two_tables(1, 3), Drifted);
    rig.lab.await_all_applied(REALMS - 1, &two_tables(1, 3));
    assert_eq!((has_fields(4), rig.fields("player").len()), (REALMS - 1, 3));
}

#[test]
fn failing_resources_and_a_slow_service_cause_no_status_churn() {
    let flags = "--resync 2s --concurrency 100";
    let rig = Rig::new(Owned, flags);
    let external = rig.lab.start(External, &format!("--tencent-endpoint {} {flags}", rig.cloud.endpoint()));
    for n in 0..200 {
        let settings = if n % 10 == 1 { json!({ "tableGroupId": "999" }) } else { in_group(n) };
        if n % 10 == 2 {
            rig.cloud.reject_table(&(n + 1).to_string(), "player", "the balance is too low");
        }
        rig.lab.add(Variant::BOTH[n % 2], &format!("t{n}"), &version(1), spec(settings));
    }
    let counted = |reason| {
        [&rig.operator, &external]
            .iter()
            .map(|one| one.metric(&format!("tcaplus_resources{{reason=\"{reason}\"}}")))
            .sum::<f64>()
    };
    until("all to settle", || (counted("Applied"), counted("CloudRejected")) == (160.0, 40.0));

    rig.lab.await_all_applied(160, &version(1));

    rig.cloud.set_latency(Duration::from_millis(1500));
    // A retry is recorded before it is sent, like any write.
    let shown = || {
        let one = |it: Value| match it["status"]["conditions"].to_string().contains("balance") {
            true => it["status"]["conditions"].clone(),
            false => it["metadata"]["resourceVersion"].clone(),
        };
        Vec::from_iter(rig.lab.list(Tcaplus).into_iter().map(one))
    };
    let settled = shown();
    let retried = || rig.cloud.counts("3", "player").creates.received;
    let before = retried();
    external.await_reconciles(200);
    rig.operator.await_reconciles(100);
    until("a refused table to be tried again", || retried() > before);
    assert_eq!(shown(), settled);
}

#[test]
fn two_hundred_tables_converge_under_throttling_around_the_ones_that_fail() {
    let rig = Rig::new(External, "--tencent-rate 15");
    rig.cloud.set_throttle(Some(5));
    rig.cloud.set_task_duration(Duration::from_millis(500));
    rig.cloud.reject_table(GROUP, "t007", "the balance is too low");
    rig.cloud.fail_next_task(GROUP, "t150");
    rig.add("t", &file((0..200).map(|n| table(&format!("t{n:03}"), "")).collect::<String>()), json!({}));

    let live = |status: &TcaplusStatus| {
        states(status).iter().filter(|(_, state)| *state == TableState::Live).count()
    };
    let status =
        rig.lab.await_status("t", |status| live(status) == 199 && ready(status).0 == "CloudRejected");
    assert_has!(ready(&status).1, "t007", "the balance is too low");
    assert_has!(status.tables[7].error.as_ref().unwrap(), "the balance is too low");
    for table in rig.live() {
        assert_eq!(
            rig.cloud.counts(GROUP, &table).creates.received,
            if table == "t150" { 2 } else { 1 },
            "{table}"
        );
    }
    let calls = rig.cloud.calls();
    assert!(
        calls.iter().filter(|call| call.error_code() == Some("RequestLimitExceeded")).count()
            < calls.len() / 2
    );

    rig.cloud.accept_table(GROUP, "t007");
    rig.lab.await_reason("t", Applied);
    rig.assert_no_leftover_files();
}

#[test]
fn a_service_that_hangs_holds_up_no_resource_without_a_target() {
    let rig = Rig::new(External, "--concurrency 1 --tencent-timeout 10m");
    rig.cloud.intercept(|_| tcaplus_simulator::Fate::Hang);
    rig.add("t", &version(1), json!({}));
    until("the call", || !rig.cloud.calls().is_empty());
    rig.lab.add(External, "local", &version(1), json!({}));
    assert_eq!(rig.lab.await_reason("local", Accepted).tables.len(), 1);
}
