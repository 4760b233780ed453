//! A listing is whole, or it is an error.

use serde_json::json;
use tcaplus_simulator::{Fate, TaskFilters};
use tcaplus_tencent::Error;

use crate::*;

async fn names(group: &Group) -> Vec<String> {
    group.list_live(usize::MAX).await.unwrap().into_iter().map(|table| table.name).collect()
}

/// Runs `act` once, just before the first page that is not the listing's first.
fn between_pages(simulator: &Simulator, act: impl FnOnce() -> Fate + Send + 'static) {
    let mut act = Some(act);
    simulator
        .intercept(move |call| act.take_if(|_| call.body["Offset"] != 0).map_or(Fate::Serve, |act| act()));
}

/// Five tables, in pages of two.
fn start_paged() -> (Simulator, Group) {
    let (simulator, group) = start();
    simulator.create_tables("1", &numbered(1..6, ""), "");
    simulator.set_page_size(Some(2));
    (simulator, group)
}

#[tokio::test]
async fn a_short_page_is_not_the_end() {
    let (simulator, group) = start_paged();
    simulator.create_tables("2", &proto("elsewhere", ""), "");
    assert_eq!(names(&group).await, ["t01", "t02", "t03", "t04", "t05"]);
    assert_eq!(simulator.calls().len(), 3);
}

#[tokio::test]
async fn a_table_that_goes_between_pages_hides_no_other() {
    let (simulator, group) = start_paged();
    let console = simulator.handle();
    between_pages(&simulator, move || {
        console.erase_table("1", "t01");
        Fate::Serve
    });
    assert_eq!(names(&group).await, ["t02", "t03", "t04", "t05"]);
}

#[tokio::test]
async fn a_repeated_item_shows_a_shift_that_the_total_does_not() {
    let (simulator, group) = start_paged();
    let console = simulator.handle();
    between_pages(&simulator, move || {
        console.create_tables("1", &numbered(0..1, ""), "");
        console.erase_table("1", "t05");
        Fate::Serve
    });
    assert_eq!(names(&group).await, ["t00", "t01", "t02", "t03", "t04"]);
}

#[tokio::test]
async fn a_later_page_that_is_missing_or_empty_is_read_again() {
    for fate in [Fate::Fail("ResourceNotFound"), Fate::Reply(json!({ "TotalCount": 5, "TableInfos": null }))]
    {
        let (simulator, group) = start_paged();
        between_pages(&simulator, || fate);
        assert_eq!(names(&group).await.len(), 5);
    }
}

#[tokio::test]
async fn a_listing_that_never_settles_is_a_transient_error() {
    let (simulator, group) = start_paged();
    let (console, mut next) = (simulator.handle(), 10..);
    simulator.intercept(move |_| {
        console.create_tables("1", &proto(&format!("t{}", next.next().unwrap()), ""), "");
        Fate::Serve
    });
    let error = group.list_live(usize::MAX).await.unwrap_err();
    assert_eq!(error, Error::Shifting("DescribeTables"));
    assert!(error.is_transient());
}

#[tokio::test]
async fn an_endless_listing_is_given_up() {
    let (simulator, group) = start();
    simulator.intercept(|call| {
        Fate::Reply(json!({ "TotalCount": u32::MAX, "IdlFileInfos": [{ "FileId": call.body["Offset"] }] }))
    });
    assert_eq!(group.files().await, Err(Error::TooLong("DescribeIdlFileInfos")));
}

#[tokio::test]
async fn the_log_of_a_busy_cluster_is_still_read() {
    let (simulator, group) = start();
    simulator.set_page_size(Some(2));
    simulator.set_approval(true);
    let neighbour = client(settings(&simulator)).group(credentials(), location("2"));
    for (group, count) in [(&group, 5), (&neighbour, 20)] {
        let upload = group.verify(&file(&numbered(0..count, ""))).await.unwrap();
        let tables: Vec<_> = (0..count).map(|number| new_table(&format!("t{number:02}"))).collect();
        group.submit(Request::Create(&upload, &tables)).await.unwrap();
    }
    simulator.hold_tasks();
    let mut applications = simulator.pending_applications();
    applications.drain(..5).for_each(|ours| simulator.approve(&ours));

    simulator.set_task_filters(TaskFilters::Ignored);

    // A neighbour's task starts before every page.
    let console = simulator.handle();
    simulator.intercept(move |_| {
        console.approve(&applications.pop().expect("the reading ends"));
        Fate::Serve
    });
    let tables: Vec<_> = unfinished(&group).await.into_iter().map(|(table, _)| table).collect();
    assert_eq!(tables, ["t00", "t01", "t02", "t03", "t04"]);
}

#[tokio::test]
async fn a_page_size_that_the_service_refuses_is_asked_for_once() {
    let (simulator, group) = start();
    simulator.create_tables("1", &numbered(0..25, ""), "");
    simulator.set_largest_limit(Some(20));
    assert_eq!(names(&group).await.len(), 25);
    let limits: Vec<_> = simulator.calls().iter().map(|call| call.body["Limit"].clone()).collect();
    assert_eq!(limits, [100, 20, 20]);
}

#[tokio::test]
async fn only_its_name_tells_a_missing_cluster_or_group_from_an_empty_one() {
    let simulator = Simulator::start();
    for location in [location("256"), Location { cluster_id: "1\n".into(), ..location("1") }] {
        let group = client(settings(&simulator)).group(credentials(), location.clone());
        assert_eq!((group.list_live(1).await, group.list_bin().await), (Ok(vec![]), Ok(vec![])));
        let error = group.name().await.unwrap_err();
        assert_eq!(error, Error::GroupNotFound(location));
        assert!(!error.is_transient() && !error.to_string().contains('\n'));
    }
}

#[tokio::test]
async fn not_found_in_a_group_that_exists_means_no_tables() {
    let (simulator, group) = start();
    simulator.intercept(|call| match &*call.action {
        "DescribeTables" => Fate::Fail("ResourceNotFound"),
        _ => Fate::Serve,
    });
    assert_eq!(group.list_live(usize::MAX).await.unwrap(), []);
}

#[tokio::test]
async fn a_reply_without_a_total_is_not_an_empty_listing() {
    let (simulator, group) = start();
    simulator.intercept(|_| Fate::Reply(json!({ "RequestId": "1" })));
    assert!(matches!(group.list_live(usize::MAX).await, Err(Error::Malformed(_))));
}

#[tokio::test]
async fn one_unknown_task_hides_no_other() {
    let (simulator, group) = start();
    let ids = ["expired".to_owned(), task(create(&group, "players").await)];
    simulator.intercept(|call| match call.body["TaskIds"][0].as_str() {
        Some("expired") => Fate::Fail("ResourceNotFound"),
        _ => Fate::Serve,
    });
    assert_eq!(group.tasks(&ids).await.unwrap()[0].id, ids[1]);
}
