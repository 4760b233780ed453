//! A search finds a group's open tasks without the whole log, whatever the service makes of its filters.

use jiff::Timestamp;
use tcaplus_simulator::TaskFilters::{self, *};
use tcaplus_tencent::{BATCH, TaskSearch};

use crate::*;

const DAY: Duration = Duration::from_hours(24);
const EVERY_WAY: [TaskFilters; 5] = [Work, Ignored, Refused, MatchWholeContent, MissDeletes];

async fn search(group: &Group, earlier: Option<TaskSearch>) -> TaskSearch {
    group.search_tasks(Timestamp::now() - DAY, earlier).await.unwrap()
}

fn running(search: &TaskSearch) -> Vec<String> {
    let running = search.tasks().filter(|task| task.progress == TaskProgress::Running);
    let mut tables = Vec::from_iter(running.map(|task| task.table.clone()));
    tables.sort();
    tables
}

/// Starts a delete of each of the group's tables at these places in its listing.
async fn delete(group: &Group, places: Range<usize>) {
    for batch in group.list_live(usize::MAX).await.unwrap()[places].chunks(BATCH) {
        group.submit(Request::Recycle(&Vec::from_iter(batch))).await.unwrap();
    }
}

/// Tables in the groups 1 and 11, a long log, and no task that ends.
fn crowded(filters: TaskFilters) -> (Simulator, Group, Group) {
    let (simulator, group) = start();
    simulator.set_task_filters(filters);
    simulator.set_page_size(Some(20));
    simulator.hold_tasks();
    ["1", "11"].iter().for_each(|group| simulator.create_tables(group, &numbered(0..60, ""), ""));
    simulator.add_old_tasks(&["1", "11"], 4000);
    let neighbour = client(settings(&simulator)).group(credentials(), location("11"));
    (simulator, group, neighbour)
}

#[tokio::test]
async fn deletes_under_a_neighbours_are_found_in_any_order_and_old_tasks_are_not_read() {
    for (filters, unordered) in EVERY_WAY.into_iter().flat_map(|filters| [(filters, false), (filters, true)])
    {
        let (simulator, group, neighbour) = crowded(filters);
        simulator.set_unordered_tasks(unordered);
        delete(&group, 0..30).await;
        delete(&neighbour, 30..60).await;
        let expected = Vec::from_iter((0..30).map(|n| format!("t{n:02}")));
        assert_eq!(running(&search(&group, None).await), expected, "{filters:?}");
        let deep = simulator.calls().into_iter().filter(|call| call.body["Offset"].as_u64() > Some(120));
        assert!(deep.count() <= 1, "{filters:?}");
    }
}

#[tokio::test]
async fn a_log_that_starts_at_its_oldest_task_is_read_to_its_end() {
    let (simulator, group, _) = crowded(Work);
    simulator.set_oldest_tasks_first(true);
    delete(&group, 0..1).await;
    let first = search(&group, None).await;
    assert_eq!(running(&first), ["t00"]);
    delete(&group, 1..2).await;
    assert_eq!(running(&search(&group, Some(first)).await), ["t00", "t01"]);
}

#[tokio::test]
async fn a_delete_that_has_run_for_days_is_found_behind_newer_tasks() {
    for filters in [Work, MatchWholeContent, MissDeletes] {
        let (simulator, group, neighbour) = crowded(filters);
        delete(&group, 0..25).await;
        simulator.age_tasks(DAY * 3);
        delete(&neighbour, 0..50).await;
        delete(&group, 25..26).await;
        let first = search(&group, None).await;
        assert_eq!(running(&first).len(), 26, "{filters:?}");
        simulator.release_tasks();
        assert_eq!(running(&search(&group, Some(first)).await), [""; 0], "{filters:?}");
    }
}

#[tokio::test]
async fn a_later_search_sees_what_has_begun_and_ended_since() {
    for filters in EVERY_WAY {
        let (simulator, group, _) = crowded(filters);
        let mut last = search(&group, None).await;
        assert_eq!(running(&last), [""; 0]);
        // Less than a page, and then more.
        for count in [1, 5, 45] {
            delete(&group, 0..count).await;
            last = search(&group, Some(last)).await;
            assert_eq!(running(&last).len(), count, "{filters:?}");
            simulator.release_tasks();
            last = search(&group, Some(last)).await;
            assert_eq!(running(&last), [""; 0], "{filters:?}");
            simulator.hold_tasks();
        }
        let before = simulator.call_count();
        search(&group, Some(last)).await;
        assert_eq!(simulator.call_count(), before + 1, "{filters:?}");
    }
}

#[tokio::test]
async fn a_group_with_no_task_yet_does_not_read_the_others() {
    let (simulator, _, neighbour) = crowded(Work);
    delete(&neighbour, 0..60).await;
    let group = client(settings(&simulator)).group(credentials(), location("2"));
    assert_eq!(search(&group, None).await.tasks().count(), 0);
    assert!(simulator.calls().iter().all(|call| call.action != "DescribeTasks" || call.body["Offset"] == 0));
}
