//! The client against the simulator. These tests live here because a published crate cannot depend on it.

mod failures;
mod listings;
mod login;
mod program;
mod proxies;
mod quirks;
mod search;
mod sharing;
mod snapshot;
mod tables;

use std::{ops::Range, sync::Arc, time::Duration};

use tcaplus_simulator::{CLUSTER_ID, REGION, SECRET_ID, SECRET_KEY, Simulator};
use tcaplus_tencent::{
    Capacity, Credentials, Group, Location, NewFile, NewTable, Outcome, Settings, Tencent, Ticket,
};

const SMALL: Capacity = Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 };
const HEADER: &str = "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n";

fn settings(simulator: &Simulator) -> Settings {
    let endpoint = simulator.endpoint().parse().unwrap();
    Settings { endpoint, timeout: Duration::from_secs(60), calls_per_second: 1000 }
}

fn client(settings: Settings) -> Tencent {
    Tencent::new(settings, Arc::new(|| true))
}

fn credentials() -> Credentials {
    Credentials::new(SECRET_ID, SECRET_KEY, None).unwrap()
}

fn location(group: &str) -> Location {
    Location { region: REGION.into(), cluster_id: CLUSTER_ID.into(), table_group_id: group.into() }
}

/// A simulator, and a client for its group 1.
fn start() -> (Simulator, Group) {
    let simulator = Simulator::start();
    let group = client(settings(&simulator)).group(credentials(), location("1"));
    (simulator, group)
}

fn message(name: &str, more: &str) -> String {
    format!(
        "message {name} {{ option (tcaplusservice.tcaplus_primary_key) = \"id\"; int64 id = 1; {more} }}\n"
    )
}

fn proto(name: &str, more: &str) -> String {
    format!("{HEADER}{}", message(name, more))
}

/// Tables `t00`, `t01` and so on.
fn numbered(numbers: Range<usize>, more: &str) -> String {
    numbers.fold(HEADER.to_owned(), |text, number| text + &message(&format!("t{number:02}"), more))
}

fn file(text: &str) -> [NewFile; 1] {
    [NewFile { name: "tables".to_owned(), text: text.to_owned() }]
}

fn new_table(name: &str) -> NewTable {
    NewTable { name: name.to_owned(), capacity: SMALL, memo: "mine".to_owned() }
}

async fn create(group: &Group, name: &str) -> Outcome {
    let upload = group.verify(&file(&proto(name, ""))).await.unwrap();
    only(group.create(&upload, &[new_table(name)]).await.unwrap())
}

#[track_caller]
fn only<T>(items: Vec<(String, T)>) -> T {
    let Ok([(_, item)]) = <[_; 1]>::try_from(items) else { panic!("expected one item") };
    item
}

#[track_caller]
fn task(outcome: Outcome) -> String {
    let Outcome::Accepted(Ticket::Task(id)) = outcome else { panic!("expected a task, not {outcome:?}") };
    id
}

#[tokio::test]
async fn every_call_can_run_in_a_spawned_task() {
    let (_simulator, group) = start();
    let calls = tokio::spawn(async move {
        create(&group, "players").await;
        let table = &group.tables().await?[0];
        group.modify(&group.compare(&file(&proto("players", "")), &[table]).await?, &[table]).await?;
        group.resize(&[(table, SMALL)]).await?;
        group.set_memos(&[(table, String::new())]).await?;
        group.file_contents(&table.file_ids).await?;
        group.delete_files(&group.files().await?).await?;
        group.recycle(&[table]).await?;
        group.recover(&[&group.recycled_tables().await?[0]]).await?;
        group.tasks(&[]).await?;
        group.applications(&[]).await?;
        group.unfinished().await
    });
    assert_eq!(calls.await.unwrap(), Ok(vec![]));
}
