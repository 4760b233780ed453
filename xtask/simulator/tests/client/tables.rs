//! Creating, altering and deleting.

use serde_json::json;
use tcaplus_simulator::{Count, Fate};
use tcaplus_tencent::{BATCH, Error};

use crate::*;

#[tokio::test]
async fn a_table_goes_through_its_whole_life_in_either_spelling_of_replies() {
    for old_style in [false, true] {
        let (simulator, group) = start();
        simulator.set_null_members(old_style);
        simulator.set_percent_encoded_files(old_style);
        simulator.set_blank_errors(!old_style);
        let live = async || group.list_live(usize::MAX).await.unwrap().remove(0);
        assert_eq!(group.list_live(usize::MAX).await.unwrap(), []);

        task(create(&group, "players").await);
        let table = live().await;
        assert!(table.is_running());
        assert_eq!(
            (&*table.name, &*table.memo, table.capacity, &table.error),
            ("players", "mine", SMALL, &None)
        );

        let text = proto("players", "string name = 2; // 名字: 100% a+b=c&d\r\n");
        let upload = group.compare(&file(&text), &[&table]).await.unwrap();
        task(only(group.submit(Request::Modify(&upload, &[&table])).await.unwrap()));
        let stored = group.download(&Vec::from_iter(&live().await.files)).await.unwrap();
        assert_eq!((&*stored[0].name, &*stored[0].bytes), ("tables", text.as_bytes()));

        let larger = Capacity { volume_gb: 2, ..SMALL };
        task(only(group.submit(Request::Resize(&[(&table, larger)])).await.unwrap()));
        assert_eq!(
            only(group.submit(Request::SetMemos(&[(&table, "yours".into())])).await.unwrap()),
            Outcome::Done
        );
        let changed = live().await;
        assert_eq!((changed.capacity, &*changed.memo), (larger, "yours"));

        task(only(group.submit(Request::Recycle(&[&table])).await.unwrap()));
        assert_eq!(group.list_live(usize::MAX).await.unwrap(), []);
        let binned = group.list_bin().await.unwrap();
        task(only(group.submit(Request::Recover(&[&binned[0]])).await.unwrap()));
        assert_eq!(live().await, changed);
    }
}

#[tokio::test]
async fn a_list_table_is_made_from_several_files_with_its_type_echoed() {
    let (simulator, group) = start();
    let list =
        r#"option (tcaplusservice.tcaplus_customattr) = "TableType=SORTLIST;ListNum=50"; Item item = 2;"#;
    let [mail] = file(&format!("{HEADER}import \"item.proto\";\n{}", message("mail", list)));
    let item = NewFile { name: "item".into(), text: "syntax = \"proto3\"; message Item {}".into() };
    let upload = group.verify(&[mail, item]).await.unwrap();
    task(only(group.submit(Request::Create(&upload, &[new_table("mail")])).await.unwrap()));

    let sent = &simulator.writes()[1].body["SelectedTables"][0];
    assert_eq!((&sent["TableType"], &sent["ListElementNum"]), (&json!("SORTLIST"), &json!(50)));
    assert_eq!(simulator.table("1", "mail").unwrap().file_ids.len(), 2);
}

#[tokio::test]
async fn each_table_of_a_batch_has_its_own_outcome() {
    let (simulator, group) = start();
    simulator.reject_table("1", "t01", "no room");
    let upload = group.verify(&file(&numbered(0..2, ""))).await.unwrap();
    let outcomes =
        group.submit(Request::Create(&upload, &["t00", "t01", "absent"].map(new_table))).await.unwrap();
    let [Outcome::Tasks(_), Outcome::Refused(rejected), Outcome::Refused(absent)] = &outcomes[..] else {
        panic!("{outcomes:?}");
    };
    assert_eq!(rejected.to_string(), "FailedOperation: no room (RequestId: [id])");
    assert_eq!(absent.code, "NotListed");
    assert_eq!(simulator.writes()[1].tables(), ["t00", "t01"]);

    simulator.accept_table("1", "t01");
    task(create(&group, "t01").await);
}

#[tokio::test]
async fn compare_uploads_once_and_judges_every_table() {
    let (simulator, group) = start();
    simulator.create_tables("1", &numbered(0..45, "int32 level = 2;"), "");
    let tables = group.list_live(usize::MAX).await.unwrap();
    let text = numbered(0..44, "int32 level = 2; bool vip = 3;") + &message("t44", "string level = 2;");
    let upload = group.compare(&file(&text), &tables.iter().collect::<Vec<_>>()).await.unwrap();

    assert_eq!(simulator.files().len(), 2);
    assert!(tables[..44].iter().all(|table| upload.fault(&table.name).is_none()));
    assert!(upload.fault("t44").unwrap().message.starts_with("field level cannot change its type"));
}

#[tokio::test]
async fn a_task_is_unfinished_until_its_effect_shows() {
    for old_style in [false, true] {
        let (simulator, group) = start();
        let neighbour = client(settings(&simulator)).group(credentials(), location("2"));
        simulator.set_null_members(old_style);
        simulator.hold_tasks();
        simulator.fail_next_task("1", "mail");
        let ids = [task(create(&group, "mail").await), task(create(&group, "players").await), "1-0".into()];
        task(create(&neighbour, "guilds").await);

        let running = |table: &str, id: &String| (table.to_owned(), id.clone());
        assert_eq!(unfinished(&group).await, [running("mail", &ids[0]), running("players", &ids[1])]);
        assert_eq!(group.list_live(usize::MAX).await.unwrap(), []);
        simulator.set_lists_tables_being_created(true);
        assert!(!group.list_live(usize::MAX).await.unwrap()[0].is_running());

        simulator.release_tasks();
        let tasks = group.tasks(&ids).await.unwrap();
        let ends: Vec<_> = tasks.iter().map(|task| (&*task.table, task.progress)).collect();
        assert_eq!(ends, [("players", TaskProgress::Done), ("mail", TaskProgress::Failed)]);
        assert!(tasks[1].detail.ends_with("the storage layer failed"));
        assert_eq!(unfinished(&group).await, []);
        assert_eq!(simulator.counts("1", "mail").creates, Count { received: 1, carried_out: 0 });

        simulator.forget_tasks();
        assert_eq!(group.tasks(&ids).await.unwrap(), []);
    }
}

#[tokio::test]
async fn an_application_waits_for_a_person() {
    let (simulator, group) = start();
    simulator.set_approval(true);
    for name in ["approved", "rejected", "withdrawn", "pending"] {
        assert!(matches!(create(&group, name).await, Outcome::Application(_)));
    }
    let ids = simulator.pending_applications();
    simulator.approve(&ids[0]);
    simulator.reject(&ids[1]);
    simulator.withdraw(&ids[2]);

    let states: Vec<_> = group.applications(&ids).await.unwrap().into_iter().map(|it| it.state).collect();
    use ApplicationState::{Pending, Rejected, Submitted, Withdrawn};
    let [Pending, Withdrawn, Rejected, Submitted { task }] = &states[..] else { panic!("{states:?}") };
    assert_eq!(group.tasks(std::slice::from_ref(task)).await.unwrap()[0].table, "approved");
    assert_eq!(only(unfinished(&group).await).1, ids[3]);
    assert_eq!(simulator.tables("1").len(), 1);
}

#[tokio::test]
async fn a_second_delete_erases_even_while_the_first_is_running() {
    let (simulator, group) = start();
    simulator.create_tables("1", &proto("players", ""), "");
    simulator.hold_tasks();
    for _ in 0..2 {
        task(only(
            group.submit(Request::Recycle(&[&group.list_live(usize::MAX).await.unwrap()[0]])).await.unwrap(),
        ));
    }
    simulator.release_tasks();
    assert_eq!((simulator.recycled("1").len(), simulator.erased("1").len()), (0, 1));
}

#[tokio::test]
async fn deletes_that_would_plainly_erase_are_not_sent() {
    let (simulator, group) = start();
    simulator.create_tables("1", &numbered(0..BATCH + 2, ""), "");
    simulator.recycle_table("1", "t00");
    let (live, binned) = (group.list_live(usize::MAX).await.unwrap(), group.list_bin().await.unwrap());

    assert!(matches!(
        only(group.submit(Request::Recycle(&[&binned[0]])).await.unwrap()),
        Outcome::Refused(_)
    ));
    let twice = group.submit(Request::Recycle(&[&live[0], &live[0]])).await.unwrap_err();
    assert_eq!(twice.to_string(), "DeleteTables names table \"t01\" twice");
    let too_many = group.submit(Request::Recycle(&live.iter().collect::<Vec<_>>())).await.unwrap_err();
    assert_eq!(too_many.to_string(), "DeleteTables takes at most 20 tables at a time");
    assert!(simulator.writes().is_empty());
}

#[tokio::test]
async fn a_delete_that_the_reply_does_not_settle_is_unknown() {
    let (simulator, group) = start();
    simulator.create_tables("1", &numbered(0..2, ""), "");
    let tables = group.list_live(usize::MAX).await.unwrap();
    let broke = json!({ "TableName": "t00", "Error": { "Code": "InternalError", "Message": "half-way" } });
    simulator.intercept(move |_| Fate::Reply(json!({ "TableResults": [broke] })));
    let outcomes = group.submit(Request::Recycle(&[&tables[0], &tables[1]])).await.unwrap();
    assert_eq!(outcomes, [Outcome::Unknown, Outcome::Unknown]);
}

#[tokio::test]
async fn only_files_that_no_table_uses_can_be_deleted() {
    let (simulator, group) = start();
    simulator.create_tables("1", &proto("players", ""), "");
    simulator.alter_table("1", "players", &proto("players", "bool vip = 2;"));
    let files = group.files().await.unwrap();

    let results = group.delete_files(&files).await.unwrap();
    let [(_, None), (kept, Some(fault))] = &results[..] else { panic!("{results:?}") };
    assert_eq!((*kept, &*fault.code), (files[1].id, "ResourceInUse"));
    assert_eq!(group.download(&[&files[0], &files[1]]).await, Err(Error::FileNotFound(files[0].id)));
}
