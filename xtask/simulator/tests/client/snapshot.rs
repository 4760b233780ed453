//! A restored simulator goes on where the saved one stopped.

use serde_json::{Value, json};

use crate::*;

/// Tasks grow older between two snapshots.
fn ageless(mut snapshot: Value) -> Value {
    snapshot["tasks"].as_array_mut().unwrap().iter_mut().for_each(|task| task["ageSeconds"] = 0.into());
    snapshot
}

#[tokio::test]
async fn tables_files_and_unfinished_work_survive() {
    let (saved, group) = start();
    saved.create_tables("1", &numbered(0..2, ""), "mine");
    saved.recycle_table("1", "t01");
    saved.hold_tasks();
    let creation = task(create(&group, "players").await);
    saved.set_approval(true);
    let table = &group.list_live(usize::MAX).await.unwrap()[0];
    let upload = group.compare(&file(&proto("t00", "int32 level = 2;")), &[table]).await.unwrap();
    group.submit(Request::Modify(&upload, &[table])).await.unwrap();

    let restored = Simulator::restore(&saved.snapshot()).unwrap();
    assert_eq!(ageless(restored.snapshot()), ageless(saved.snapshot()));
    assert_eq!(json!(restored.all_tables()), json!(saved.all_tables()));
    assert_eq!(restored.files(), saved.files());

    restored.approve(&restored.pending_applications()[0]);
    restored.release_tasks();
    let group = client(settings(&restored)).group(credentials(), location("1"));
    assert_eq!(group.tasks(&[creation]).await.unwrap()[0].progress, TaskProgress::Done);
    assert_eq!(restored.table("1", "players").unwrap().memo, "mine");
    assert_eq!(restored.table("1", "t00").unwrap().fields, ["id", "level"]);
}

#[test]
fn a_snapshot_that_lacks_a_file_is_refused() {
    let saved = Simulator::start();
    saved.create_tables("1", &proto("players", ""), "");
    let mut snapshot = saved.snapshot();
    snapshot["files"] = json!([]);
    let error = Simulator::restore(&snapshot).err().unwrap();
    assert_eq!(error.to_string(), "the files of table players: file 1 does not exist");
}
