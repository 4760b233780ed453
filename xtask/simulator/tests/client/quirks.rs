//! The behaviours of the vendor's captured replies. Each is judged by the raw reply or by the simulator's
//! state, so that the client is free to make up for it.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz};
use serde_json::{Value, json};
use tcaplus_simulator::Capacity as Actual;
use tcaplus_tencent::Table;

use crate::*;

const LARGE: Capacity = Capacity { volume_gb: 5, read_cu: 500, write_cu: 90 };

/// With the live table `players`, whose memo is `mine`.
async fn with_players() -> (Simulator, Group, Table) {
    let (simulator, group) = start();
    simulator.create_tables("1", &proto("players", ""), "mine");
    let table = group.list_live(usize::MAX).await.unwrap().remove(0);
    (simulator, group, table)
}

fn actual(simulator: &Simulator) -> [i64; 3] {
    let Actual { volume_gb, read_cu, write_cu } = simulator.table("1", "players").unwrap().capacity;
    [volume_gb, read_cu, write_cu]
}

fn replies(simulator: &Simulator, action: &str) -> Vec<Value> {
    simulator.calls().into_iter().filter(|call| call.action == action).filter_map(|call| call.reply).collect()
}

fn last_reply(simulator: &Simulator, action: &str) -> Value {
    replies(simulator, action).pop().unwrap()
}

/// The whole log, newest first. It must fit on one page.
async fn task_log(simulator: &Simulator, group: &Group) -> Vec<Value> {
    unfinished(group).await;
    serde_json::from_value(last_reply(simulator, "DescribeTasks")["TaskInfos"].take()).unwrap()
}

async fn progress(simulator: &Simulator, group: &Group) -> Value {
    task_log(simulator, group).await.iter().map(|task| task["Progress"].clone()).collect()
}

#[tokio::test]
async fn capacity_units_are_never_listed_as_they_are() {
    let (simulator, group, _) = with_players().await;
    simulator.set_misreports_cu(true);
    for (read_cu, write_cu, listed) in [(500, 90, [5, 60, 20]), (60, 20, [5, 61, 21])] {
        simulator.set_capacity("1", "players", Actual { volume_gb: 5, read_cu, write_cu });
        group.list_live(usize::MAX).await.unwrap();
        let info = &last_reply(&simulator, "DescribeTables")["TableInfos"][0];
        assert_eq!(["ReservedVolume", "ReservedReadQps", "ReservedWriteQps"].map(|it| &info[it]), listed);
        assert_eq!(actual(&simulator), [5, read_cu, write_cu]);
    }
}

#[tokio::test]
async fn the_bin_hides_a_memo_until_recovery() {
    let (simulator, group, table) = with_players().await;
    simulator.set_bin_hides_memos(true);
    simulator.recycle_table("1", "players");
    group.list_bin().await.unwrap();
    let info = &last_reply(&simulator, "DescribeTablesInRecycle")["TableInfos"][0];
    assert_eq!(info.get("Memo"), Some(&Value::Null));
    assert_eq!([&info["TableInstanceId"], &info["IdlFiles"][0]["FileName"]], [&table.id, "by_hand"]);

    simulator.recover_table("1", "players");
    assert_eq!(group.list_live(usize::MAX).await.unwrap()[0].memo, "mine");
}

#[tokio::test]
async fn a_stuck_task_stays_at_zero_with_or_without_its_effect_and_later_ones_end() {
    for (takes_effect, expected) in [(true, [5, 500, 90]), (false, [1, 80, 26])] {
        let (simulator, group, table) = with_players().await;
        simulator.stick_next_task("1", "players", takes_effect);
        simulator.hold_tasks();
        group.submit(Request::Resize(&[(&table, LARGE)])).await.unwrap();
        assert_eq!((simulator.running_tasks(), actual(&simulator)), (0, [1, 80, 26]));
        simulator.release_tasks();
        assert_eq!(actual(&simulator), expected);

        group.submit(Request::Recycle(&[&table])).await.unwrap();
        assert_eq!(progress(&simulator, &group).await, json!([100, 0]));
        simulator.forget_tasks();
        assert_eq!(progress(&simulator, &group).await, json!([0]));
    }
}

#[tokio::test]
async fn tasks_say_when_they_began_in_beijing_time() {
    let (simulator, group, table) = with_players().await;
    let before = Timestamp::now().as_second();
    group.submit(Request::Resize(&[(&table, LARGE)])).await.unwrap();
    simulator.add_stuck_task("1", "players", Duration::from_hours(3));
    let [ours, stuck] = &task_log(&simulator, &group).await[..] else { panic!("expected two tasks") };
    let meanwhile = before..=Timestamp::now().as_second();

    assert_eq!(json!([stuck["TaskType"], stuck["Progress"]]), json!(["ModifyTables", 0]));
    for (task, hours_ago) in [(ours, 0), (stuck, 3)] {
        for member in ["StartTime", "UpdateTime"] {
            let time = DateTime::strptime("%Y-%m-%d %H:%M:%S", task[member].as_str().unwrap()).unwrap();
            let time = tz::offset(8).to_timestamp(time).unwrap() + SignedDuration::from_hours(hours_ago);
            assert!(meanwhile.contains(&time.as_second()), "{member} of {task}");
        }
    }
}

#[tokio::test]
async fn the_first_task_of_a_resize_can_fail_alone() {
    let (simulator, group, table) = with_players().await;
    simulator.set_resizes_in_two_tasks(true);
    simulator.fail_next_task("1", "players");
    group.submit(Request::Resize(&[(&table, LARGE)])).await.unwrap();
    let result = &last_reply(&simulator, "ModifyTableQuotas")["TableResults"][0];
    assert_eq!(result["TaskIds"].as_array().unwrap().len(), 2);
    assert_eq!(progress(&simulator, &group).await, json!([100, -1]));
    assert_eq!(actual(&simulator), [1, 500, 90]);

    group.submit(Request::Resize(&[(&table, LARGE)])).await.unwrap();
    assert_eq!(actual(&simulator), [5, 500, 90]);
    let resizes = simulator.counts("1", "players").resizes;
    assert_eq!((resizes.received, resizes.carried_out), (2, 2));
}

#[tokio::test]
async fn one_file_that_cannot_go_stays_alone_or_fails_its_batch() {
    for refuses in [false, true] {
        let (simulator, group) = start();
        simulator.set_refuses_file_batches(refuses);
        for _ in 0..2 {
            group.verify(&file(&proto("players", ""))).await.unwrap();
        }
        let files = group.files().await.unwrap();
        simulator.pin_file(files[0].id.0);
        group.delete_files(&files).await.ok();

        let reply = &replies(&simulator, "DeleteIdlFiles")[0];
        assert_eq!(reply["Error"]["Code"] == "ResourceInUse", refuses);
        if refuses {
            // The second file is still there to be deleted, by this call or by a retry of the client's.
            group.delete_files(&files[1..]).await.ok();
            let served = |reply: &Value| reply["IdlFileInfos"][0]["FileId"] == files[1].id.0;
            assert!(replies(&simulator, "DeleteIdlFiles").iter().any(served));
        }
        assert_eq!(Vec::from_iter(simulator.files().iter().map(|file| file.id)), [files[0].id.0]);
    }
}

#[tokio::test]
async fn tasks_of_one_second_come_in_changing_order() {
    let (simulator, group) = start();
    // Enough that several share a second, even if one ends meanwhile.
    for _ in 0..12 {
        simulator.add_stuck_task("1", "players", Duration::ZERO);
    }
    simulator.add_stuck_task("1", "oldest", Duration::from_hours(1));
    for unordered in [false, true] {
        simulator.set_unordered_tasks(unordered);
        let mut orders = HashSet::new();
        for _ in 0..3 {
            let log = task_log(&simulator, &group).await;
            assert!(log.is_sorted_by(|a, b| a["StartTime"].as_str() >= b["StartTime"].as_str()));
            orders.insert(json!(log).to_string());
        }
        assert_eq!(orders.len() > 1, unordered);
    }
}

#[tokio::test]
async fn a_memo_loses_its_punctuation_in_a_create_and_in_a_change() {
    let (simulator, group) = start();
    simulator.set_memos_drop_punctuation(true);
    let upload = group.verify(&file(&proto("players", ""))).await.unwrap();
    group
        .submit(Request::Create(&upload, &[NewTable { memo: "[a=b/c]".into(), ..new_table("players") }]))
        .await
        .unwrap();
    let table = &group.list_live(usize::MAX).await.unwrap()[0];
    assert_eq!(table.memo, "ab/c");

    assert_eq!(
        only(group.submit(Request::SetMemos(&[(table, "x [y=z]".into())])).await.unwrap()),
        Outcome::Done
    );
    assert_eq!(simulator.table("1", "players").unwrap().memo, "x yz");
}
