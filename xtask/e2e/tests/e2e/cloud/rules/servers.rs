//! A loss waits for the last old server, and a soak for Ready ones.

use jiff::Timestamp;

use super::*;

/// Adds `gems`, and removes `guild`.
fn release(rig: &Rig, name: &str) -> TcaplusStatus {
    rig.set_approval(name, &plan_id(&rig.lab.submit(name, &gold_and_gems(), ApprovalRequired)));
    rig.lab.await_reason(name, RemovalPending)
}

fn guarded(settings: Value) -> Value {
    let mut spec = spec(settings);
    spec["servers"] = servers("t");
    spec
}

impl Rig {
    /// With a resource `t` that has `gold` and `guild`, and one server for that.
    fn serving(variant: Variant, settings: Value) -> Self {
        let rig = Self::new(variant, "");
        rig.lab.allow_pods(variant);
        rig.open("t", &gold_and_guild(), guarded(settings));
        rig.lab.add_server("t", "old", Some(&gold_and_guild()));
        rig
    }
}

for_both!(a_field_is_added_first_and_another_removed_after_the_last_old_pod);

fn a_field_is_added_first_and_another_removed_after_the_last_old_pod(variant: Variant) {
    let rig = Rig::serving(variant, json!({}));
    let lab = &rig.lab;
    ["bare", "crashed", "moved"].iter().for_each(|name| lab.add_server("t", name, None));
    lab.add_server("elsewhere", "stranger", None);
    lab.add_server("t", "new", Some(&gold_and_gems()));
    let status = release(&rig, "t");
    assert_eq!((&*rig.hero(GROUP), &*status.ready().unwrap().status), ("gems gold guild", "True"));
    assert_has!(status.pending[0].message, "bare, crashed, moved and more");
    assert!(lab.plugin("wait t --timeout 0s", "").status.success());
    until("the metric", || rig.operator.metric(r#"tcaplus_waiting{for="servers"}"#) == 1.0);

    lab.delete(Pod, "bare");
    lab.patch(Pod, "crashed/status", json!({ "status": { "phase": "Failed" } }));
    lab.patch(Pod, "moved", json!({ "metadata": { "labels": { "realm": "elsewhere" } } }));
    lab.patch(Pod, "old", json!({ "metadata": { "finalizers": ["example.com/draining"] } }));
    lab.delete(Pod, "old");
    rig.await_saying("t", "to end: old.");
    rig.operator.settle();
    assert_eq!(rig.hero(GROUP), "gems gold guild");

    lab.patch(Pod, "old", json!({ "metadata": { "finalizers": null } }));
    assert_eq!(lab.await_reason("t", Applied).waiting, None);
    assert_eq!(rig.hero(GROUP), "gems gold");
}

#[test]
fn the_wait_outlasts_a_restart_and_a_restore_and_a_revert_loses_nothing() {
    let mut rig = Rig::serving(External, json!({}));
    let waiting = release(&rig, "t").waiting;
    rig.restart();
    rig.operator.settle();
    assert_eq!(rig.lab.status("t").waiting, waiting);
    rig.restore(|_| ());
    rig.lab.await_reason("t", RemovalPending);

    let all = hero("int64 gold = 3; string guild = 4; int64 gems = 5;");
    rig.lab.submit("t", &all, Applied);
    rig.lab.delete(Pod, "old");
    rig.operator.settle();
    assert_eq!(rig.hero(GROUP), "gems gold guild");
}

#[test]
fn an_old_pod_that_the_watch_has_missed_still_holds_the_loss() {
    let rig = Rig::serving(External, json!({}));
    rig.lab.delete(Pod, "old");
    rig.operator.settle();
    let proxy = &rig.operator.proxy;
    let silent =
        proxy.inject(|seen| seen.is_watch() && seen.path.ends_with("/pods"), Fault::EmptyStream, usize::MAX);
    proxy.cut();
    until("a watch that says nothing", || silent.hits() > 1);
    rig.lab.add_server("t", "unseen", None);
    assert_has!(ready(&release(&rig, "t")).1, "unseen");
    proxy.clear();
    rig.lab.delete(Pod, "unseen");
    rig.lab.await_reason("t", Applied);
}

#[test]
fn without_the_right_to_read_pods_it_says_so_and_loses_nothing() {
    let rig = Rig::new(External, "");
    assert_has!(ready(&rig.open("t", &gold_and_guild(), guarded(json!({})))).1, "servers.enabled");
    assert_has!(ready(&release(&rig, "t")).1, "may not list and watch pods");
    assert_eq!(rig.hero(GROUP), "gems gold guild");

    rig.lab.allow_pods(External);
    assert!(!ready(&rig.lab.await_reason("t", Applied)).1.contains("pods"));
    assert_eq!(rig.hero(GROUP), "gems gold");
}

#[test]
fn pods_are_watched_only_while_a_resource_names_servers() {
    let rig = Rig::with(&gold(), spec(json!({})));
    let requests =
        || rig.operator.proxy.requests().iter().filter(|seen| seen.path.ends_with("/pods")).count();
    assert_eq!(requests(), 0);

    rig.lab.patch_spec("t", json!({ "servers": servers("t") }));
    rig.await_saying("t", "servers.enabled");
    let is_up = || rig.operator.metric(r#"tcaplus_watch_up{watch="pods"}"#) == 1.0;
    assert!(!is_up());
    rig.lab.patch_spec("t", json!({ "servers": null }));
    until("the refused watch to end", is_up);
}

#[test]
fn a_rebuild_and_a_retirement_wait_for_the_servers_and_are_not_ready() {
    let rig = Rig::serving(External, recycle());
    rig.lab.patch_spec("t", json!({ "rebuild": ["hero"] }));
    rig.approve(&rig.lab.submit("t", &retyped(), ApprovalRequired));
    rig.lab.await_reason("t", WaitingForServers);
    rig.lab.submit("t", &gold_and_guild(), Applied);

    rig.lab.retire("t");
    assert_has!(ready(&rig.lab.await_reason("t", WaitingForServers)).1, "to end: old.");
    rig.assert_tables(&["hero"], &[]);
    rig.lab.delete(Pod, "old");
    rig.lab.await_gone(Tcaplus, "t");
    rig.assert_tables(&[], &["hero"]);
}

#[test]
fn a_soak_runs_only_while_the_canary_has_ready_servers_whichever_shard_serves_it() {
    for is_sharded in [false, true] {
        let mut rig = Rig::new(External, "");
        rig.lab.allow_pods(External);
        rig.open_waves(&gold(), &[&["canary"], &["late"]]);
        rig.lab.patch_spec("canary", json!({ "servers": servers("canary") }));
        rig.set_soak("late", "2s");
        rig.lab.add_server("canary", "game", Some(&gold()));
        rig.lab.submit("canary", &gold_and_guild(), Applied);
        if is_sharded {
            rig.operator.stop();
            let shard = format!("--tencent-endpoint {} --selector wave=1", rig.cloud.endpoint());
            rig.operator = rig.lab.start(External, &shard);
        }
        rig.lab.edit("late", &gold_and_guild());
        rig.await_saying("late", "the servers of canary to be Ready");

        let mended = Timestamp::now();
        rig.lab.set_server_ready("game", true);
        let applied = rig.lab.await_reason("late", Applied).history[0].applied_at.0;
        assert!(applied.as_second() >= mended.as_second() + 2, "{mended}, {applied}");
    }
}

#[test]
fn a_lost_table_is_repaired_while_a_removal_under_the_same_approval_waits() {
    let rig = Rig::serving(External, json!({}));
    let with_mail = |fields| file(table("hero", fields) + &table("mail", ""));
    rig.lab.submit("t", &with_mail("int64 gold = 3; string guild = 4;"), Applied);
    rig.cloud.erase_table(GROUP, "mail");
    rig.approve(&rig.lab.submit("t", &with_mail(GOLD), Drifted));
    assert_eq!(ready(&rig.lab.await_status("t", |it| it.waiting.is_some())).0, "RemovalPending");
    assert_eq!(rig.live(), ["hero", "mail"]);
    assert_eq!(rig.hero(GROUP), "gold guild");

    rig.lab.delete(Pod, "old");
    rig.lab.await_reason("t", Applied);
    assert_eq!(rig.hero(GROUP), "gold");
}

#[test]
fn a_right_that_is_taken_away_from_a_running_watch_is_reported() {
    let rig = Rig::serving(External, json!({}));
    release(&rig, "t");
    let is_list = |seen: &Seen| !seen.is_watch() && seen.path.ends_with("/pods");
    let refusals = rig.operator.proxy.inject(is_list, Fault::Status(403), usize::MAX);
    rig.lab.delete(Pod, "old");
    let status = rig.lab.await_status("t", |it| ready(it).1.contains("may not list") || refusals.hits() > 4);
    assert_has!(ready(&status).1, "may not list and watch pods");
    assert_eq!(rig.hero(GROUP), "gems gold guild");

    rig.operator.proxy.clear();
    rig.lab.await_reason("t", Applied);
}

#[test]
fn a_soak_goes_on_after_the_canary_has_left_the_shard_while_pods_could_not_be_read() {
    let rig = Rig::new(External, "--selector !moved");
    rig.lab.allow_pods(External);
    rig.open_waves(&gold(), &[&["canary"], &["late"]]);
    rig.operator.proxy.inject(|seen| seen.path.ends_with("/pods"), Fault::Status(500), usize::MAX);
    rig.lab.patch_spec("canary", json!({ "servers": servers("canary") }));
    rig.set_soak("late", "0s");
    rig.lab.submit("canary", &gold_and_guild(), Applied);
    rig.lab.edit("late", &gold_and_guild());
    rig.await_saying("late", "Waiting to see the servers of canary");

    rig.lab.patch(Tcaplus, "canary", json!({ "metadata": { "labels": { "moved": "yes" } } }));
    rig.operator.settle();
    rig.operator.proxy.clear();
    rig.lab.await_reason("late", Applied);
}
