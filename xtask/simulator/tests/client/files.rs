//! Listing files while they come and go, and files that no table lists.

use std::{collections::BTreeSet, sync::mpsc};

use futures::future::join_all;
use serde_json::{Value, json};
use tcaplus_simulator::Fate;

use crate::*;

/// Answers listings from `ids`, which `churn` changes before each page. Returns the ids that the client lists.
async fn listed(
    mut ids: BTreeSet<i64>,
    order: fn(&mut [i64]),
    mut churn: impl FnMut(&mut BTreeSet<i64>) + Send + 'static,
) -> BTreeSet<i64> {
    let (simulator, group) = start();
    simulator.intercept(move |call| {
        churn(&mut ids);
        let mut all = Vec::from_iter(ids.iter().copied());
        order(&mut all);
        let page = all.iter().skip(call.body["Offset"].as_u64().unwrap() as usize).take(20);
        let page = Value::from_iter(page.map(|id| json!({ "FileId": id })));
        Fate::Reply(json!({ "TotalCount": all.len(), "IdlFileInfos": page }))
    });
    group.files().await.unwrap().iter().map(|file| file.id.0).collect()
}

const ORDERS: [fn(&mut [i64]); 2] = [|_| (), <[i64]>::reverse];

#[tokio::test]
async fn no_file_that_stays_is_missed_while_others_come_and_go() {
    // The most uploads and deletes between two pages.
    for (seed, (uploads, deletes)) in (0..).zip([(0, 0), (8, 0), (0, 8), (8, 8), (3, 60)].repeat(4)) {
        for order in ORDERS {
            let (mut random, mut next) = (fastrand::Rng::with_seed(seed), 1000..);
            let churn = move |ids: &mut BTreeSet<i64>| {
                ids.extend(next.by_ref().take(random.usize(..=uploads)));
                for _ in 0..random.usize(..=deletes) {
                    let gone = random.choice(Vec::from_iter(ids.iter().copied().filter(|id| id % 3 != 0)));
                    ids.retain(|id| Some(*id) != gone);
                }
            };
            let listed = listed((0..300).collect(), order, churn).await;
            let missed = Vec::from_iter((0..300).step_by(3).filter(|id| !listed.contains(id)));
            assert_eq!(missed, [0; 0], "seed {seed}");
        }
    }
}

#[tokio::test]
async fn a_file_that_keeps_being_replaced_is_listed_in_some_version() {
    for order in ORDERS {
        let mut current = 50;
        let replace = move |ids: &mut BTreeSet<i64>| {
            let successor = ids.last().unwrap() + 1;
            ids.insert(successor);
            ids.remove(&std::mem::replace(&mut current, successor));
        };
        assert!(listed((0..100).collect(), order, replace).await.last() >= Some(&100));
    }
}

#[tokio::test]
async fn a_listing_that_is_not_in_the_order_of_ids_is_still_read_whole() {
    let by_last_digit = |ids: &mut [i64]| ids.sort_by_key(|id| id % 10);
    assert_eq!(listed((0..100).collect(), by_last_digit, |_| ()).await.len(), 100);
}

#[tokio::test]
async fn those_who_ask_during_a_listing_share_the_next() {
    let simulator = Simulator::start();
    let tencent = client(settings(&simulator));
    let groups = Vec::from_iter((1..=25).map(|n| tencent.group(credentials(), location(&n.to_string()))));
    simulator.create_tables("1", &proto("players", ""), "");
    let ((began, has_begun), (go_on, held)) = (tokio::sync::oneshot::channel(), mpsc::channel::<()>());
    let mut began = Some(began);
    simulator.intercept(move |_| {
        let Some(began) = began.take() else { return Fate::Serve };
        began.send(()).unwrap();
        held.recv().ok();
        // As things were when it arrived.
        Fate::Reply(json!({ "TotalCount": 0 }))
    });
    let late = async {
        has_begun.await.unwrap();
        tokio::join!(biased; join_all(groups[1..].iter().map(Group::files)), async { drop(go_on) }).0
    };
    let (first, late) = tokio::join!(groups[0].files(), late);
    assert_eq!(first.unwrap().len(), 0);
    assert!(late.iter().all(|files| files.as_ref().unwrap().len() == 1));
    assert_eq!(simulator.call_count(), 2);

    let stranger = tencent.group(Credentials::new(SECRET_ID, "wrong", None).unwrap(), location("1"));
    let seen = join_all([&groups[0], &groups[1], &stranger].map(Group::files)).await;
    assert_eq!(Vec::from_iter(seen.iter().map(Result::is_ok)), [true, true, false]);
}

fn notes(text: &str) -> NewFile {
    NewFile { name: "notes".into(), text: format!("syntax = \"proto3\";\n// {text}\n") }
}

#[tokio::test]
async fn a_file_that_is_taken_out_of_an_upload_stays_stored_and_no_table_lists_it() {
    let (simulator, group) = start();
    let [tables] = file(&proto("players", ""));
    let mut upload = group.verify(&[notes("first"), tables]).await.unwrap();
    let first = upload.take("notes").unwrap();
    assert_eq!(upload.take("notes"), None);
    task(only(group.submit(Request::Create(&upload, &[new_table("players")])).await.unwrap()));
    let table = only(group.list_live(1).await.unwrap());
    assert_eq!(table.files, upload.files());

    let [tables] = file(&proto("players", "bool vip = 2;"));
    let mut upload = group.compare(&[tables, notes("second")], &[&table]).await.unwrap();
    let second = upload.take("notes").unwrap();
    task(only(group.submit(Request::Modify(&upload, &[&table])).await.unwrap()));
    assert_eq!(simulator.table("1", "players").unwrap().file_ids, [upload.files()[0].id.0]);

    let alone = group.verify(&[notes("alone")]).await.unwrap().take("notes").unwrap();
    let contents = group.download(&[&first, &second, &alone]).await.unwrap();
    let sent = ["first", "second", "alone"].map(|text| notes(text).text.into_bytes());
    assert_eq!(Vec::from_iter(contents.into_iter().map(|file| file.bytes)), sent);
}

#[tokio::test]
async fn a_table_that_exists_gets_a_verdict_only_without_its_group() {
    let (simulator, group) = start();
    simulator.create_tables("1", &proto("players", ""), "");
    let files = file(&proto("players", "bool vip = 2;"));
    assert_eq!(group.verify(&files).await.unwrap().fault("players").unwrap().code, "NotListed");
    assert_eq!(group.verify_without_group(&files).await.unwrap().fault("players"), None);
}
