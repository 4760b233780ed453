//! A live table changes only while a window is open.

use jiff::{SignedDuration, Timestamp};
use tcaplus_simulator::Fate;

use super::*;

/// From an hour ago until so many seconds from now.
fn window(kind: &str, seconds: i64) -> Value {
    let at = |seconds| Timestamp::now() + SignedDuration::from_secs(seconds);
    json!({ "windows": [{ "kind": kind, "from": at(-3600), "until": at(seconds), "reason": "<b>event</b>\n" }] })
}

impl Rig {
    /// Approves the plan, and returns when the window closes. A machine that is too busy to begin in one gets another.
    fn begin_in_a_short_window(&self, id: &str) -> Timestamp {
        eventually("the work to begin", || {
            let mut spec = window("Allow", 3);
            let end: Timestamp = spec["windows"][0]["until"].as_str().unwrap().parse().unwrap();
            spec["approvedPlan"] = id.into();
            self.lab.patch_spec("t", spec);
            let status = self.lab.await_status("t", |_| true);
            if status.waiting.is_none() { Ok(end) } else { Err(format!("{status:?}")) }
        })
    }
}

#[test]
fn a_freeze_holds_live_tables_through_a_restart_and_lets_new_tables_and_resizes_through() {
    let mut spec = spec(recycle());
    spec["windows"] = window("Deny", 3600)["windows"].take();
    let mut rig = Rig::with(&gold(), spec);
    rig.lab.patch_spec("t", json!({ "target": { "capacity": { "readCu": 800 } } }));
    let files = file(table("hero", "int64 gold = 3; int64 gems = 5;") + &table("mail", ""));
    let status = rig.lab.submit("t", &files, WaitingForWindow);
    let opening = status.waiting.clone().unwrap().until.unwrap().0.to_string();
    assert_has!(ready(&status).1, r"<b>event</b>\n", opening);
    assert!(status.condition("Reconciling").is_some());
    rig.assert_tables(&["hero", "mail"], &[]);
    assert_eq!(rig.cloud.table(GROUP, "hero").unwrap().capacity.read_cu, 800);

    rig.restart();
    rig.operator.settle();
    rig.lab.retire("t");
    rig.await_saying("t", "Deletion waits");
    assert_eq!((rig.count("ModifyTables"), rig.count("DeleteTables")), (0, 0));
}

#[test]
fn the_operator_wakes_when_the_window_opens_and_not_before() {
    let rig = Rig::with(&gold(), spec(json!({})));
    rig.lab.patch_spec("t", window("Deny", 3600));
    rig.lab.submit("t", &gold_and_guild(), WaitingForWindow);
    let freeze = window("Deny", 4);
    let end: Timestamp = freeze["windows"][0]["until"].as_str().unwrap().parse().unwrap();
    let reconciles = rig.operator.causes("t").len();
    rig.lab.patch_spec("t", freeze);
    let applied = rig.lab.await_reason("t", Applied).history[0].applied_at.0;
    assert!(applied.as_second() >= end.as_second());
    let idle = rig.operator.log_text().matches("WaitingForWindow").count();
    assert!(idle <= 4, "{:?}", &rig.operator.causes("t")[reconciles..]);
}

#[test]
fn work_that_has_begun_is_finished_after_a_restart_and_the_next_release_waits() {
    let mut rig = Rig::with(&hero_and_mail(), spec(recycle()));
    let id = plan_id(&rig.lab.submit("t", &gold_and_guild(), ApprovalRequired));
    rig.cloud.hold_tasks();
    let end = rig.begin_in_a_short_window(&id);
    until("the window to close", || rig.cloud.running_tasks() == 1 && Timestamp::now() > end);
    rig.operator.await_idle();
    rig.restart();
    rig.cloud.release_tasks();
    rig.lab.await_reason("t", Applied);
    rig.assert_tables(&["hero"], &["mail"]);

    rig.lab.submit("t", &hero("int64 gold = 3; string guild = 4; int64 gems = 5;"), WaitingForWindow);
    assert_eq!(rig.hero(GROUP), "gold guild");
}

#[test]
fn a_bad_zone_is_reported_and_alters_nothing() {
    let rig = Rig::with(&gold(), spec(json!({})));
    let always = |zone| json!({ "windows": [{ "kind": "Allow", "schedule": "* * * * *", "duration": "1h", "timeZone": zone }] });
    rig.lab.patch_spec("t", always("Asia/Beijing"));
    let status = rig.lab.submit("t", &gold_and_guild(), InvalidWindow);
    assert_has!(status.condition("Stalled").unwrap().message, "spec.windows[0].timeZone");
    assert_eq!(rig.hero(GROUP), "gold");
    rig.lab.patch_spec("t", always("Asia/Shanghai"));
    rig.lab.await_reason("t", Applied);
}

#[test]
fn an_alter_that_was_never_sent_is_not_tried_again_outside_the_window() {
    assert_waits_once_the_window_has_closed("CompareIdlFiles", Fate::Fail("InternalError"));
}

#[test]
fn an_alter_that_never_arrived_is_not_tried_again_outside_the_window() {
    assert_waits_once_the_window_has_closed("ModifyTables", Fate::LoseRequest);
}

fn assert_waits_once_the_window_has_closed(action: &'static str, fate: Fate) {
    let rig = Rig::new(External, IMPATIENT);
    rig.open("t", &gold_and_guild(), spec(json!({})));
    let id = plan_id(&rig.lab.submit("t", &gold(), ApprovalRequired));
    rig.cloud.intercept(move |call| if call.action == action { fate.clone() } else { Fate::Serve });
    let end = rig.begin_in_a_short_window(&id);
    until("the window to close", || Timestamp::now() > end);
    // One that was decided inside the window may still be on its way.
    let most = rig.count(action) + 1;
    let status = rig.lab.await_status("t", |it| it.waiting.is_some() || rig.count(action) > most);
    assert_eq!((ready(&status).0, &*rig.hero(GROUP)), ("WaitingForWindow", "gold guild"));
}

#[test]
fn a_lost_table_is_repaired_while_a_release_waits_for_a_window() {
    let rig = Rig::with(&hero_and_mail(), spec(json!({})));
    rig.lab.patch_spec("t", window("Deny", 3600));
    rig.lab.await_reason("t", Applied);
    rig.cloud.recycle_table(GROUP, "mail");
    let files = file(table("hero", "int64 gold = 3; int64 gems = 5;") + &table("mail", ""));
    rig.approve(&rig.lab.submit("t", &files, Drifted));
    rig.lab.await_reason("t", WaitingForWindow);
    rig.assert_tables(&["hero", "mail"], &[]);
    assert_eq!(rig.hero(GROUP), "gold");

    // That has spent the approval.
    rig.cloud.recycle_table(GROUP, "mail");
    rig.lab.patch_spec("t", window("Deny", 7200));
    rig.lab.await_reason("t", Drifted);
}
