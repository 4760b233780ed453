//! The client against the simulator. These tests live here because a published crate cannot depend on it.

mod failures;
mod files;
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
    ApplicationState, Capacity, Credentials, Group, Location, NewFile, NewTable, Outcome, Request, Settings,
    TaskProgress, Tencent,
};

const SMALL: Capacity = Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 };
const HEADER: &str = "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\n";

fn settings(simulator: &Simulator) -> Settings {
    let endpoint = simulator.endpoint().parse().unwrap();
    Settings { timeout: Duration::from_secs(60), calls_per_second: 1000, ..Settings::new(endpoint) }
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
    only(group.submit(Request::Create(&upload, &[new_table(name)])).await.unwrap())
}

#[track_caller]
fn only<T>(items: Vec<T>) -> T {
    let Ok([item]) = <[_; 1]>::try_from(items) else { panic!("expected one item") };
    item
}

#[track_caller]
fn task(outcome: Outcome) -> String {
    let Outcome::Tasks(ids) = outcome else { panic!("expected a task, not {outcome:?}") };
    only(ids)
}

/// The table and id of each pending application and running task, in order.
async fn unfinished(group: &Group) -> Vec<(String, String)> {
    let applications = group.all_applications().await.unwrap().into_iter();
    let pending = applications.filter(|it| it.state == ApplicationState::Pending).map(|it| (it.table, it.id));
    let search = group.search_tasks(jiff::Timestamp::UNIX_EPOCH, None).await.unwrap();
    let running = search.tasks().filter(|task| task.progress == TaskProgress::Running);
    let mut work = Vec::from_iter(pending.chain(running.map(|task| (task.table.clone(), task.id.clone()))));
    work.sort();
    work
}

#[tokio::test]
async fn every_call_can_run_in_a_spawned_task() {
    let (_simulator, group) = start();
    let calls = tokio::spawn(async move {
        create(&group, "players").await;
        let table = &group.list_live(usize::MAX).await?[0];
        group
            .submit(Request::Modify(&group.compare(&file(&proto("players", "")), &[table]).await?, &[table]))
            .await?;
        group.submit(Request::Resize(&[(table, SMALL)])).await?;
        group.submit(Request::SetMemos(&[(table, String::new())])).await?;
        group.download(&Vec::from_iter(&table.files)).await?;
        group.delete_files(&group.files().await?).await?;
        group.submit(Request::Recycle(&[table])).await?;
        group.submit(Request::Recover(&[&group.list_bin().await?[0]])).await?;
        group.tasks(&[]).await?;
        group.applications(&[]).await?;
        Ok::<_, tcaplus_tencent::Error>(unfinished(&group).await)
    });
    assert_eq!(calls.await.unwrap(), Ok(vec![]));
}
