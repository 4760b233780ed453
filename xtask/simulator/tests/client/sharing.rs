//! Groups that read at the same time share a call, and each still gets just what it would have got alone.

use std::sync::mpsc;

use futures::future::join_all;
use serde_json::json;
use tcaplus_simulator::{Call, Fate};
use tcaplus_tencent::Error;

use crate::*;

const GROUPS: usize = 6;

/// Groups 1 to 6 of one client, each with one table: `t01` and so on.
fn fleet() -> (Simulator, Tencent, Vec<Group>) {
    let simulator = Simulator::start();
    let tencent = client(settings(&simulator));
    let groups = (1..=GROUPS).map(|n| {
        simulator.create_tables(&n.to_string(), &numbered(n..n + 1, ""), "");
        tencent.group(credentials(), location(&n.to_string()))
    });
    let groups = groups.collect();
    (simulator, tencent, groups)
}

async fn names(group: &Group) -> Result<Vec<String>, Error> {
    Ok(group.list_live(1).await?.into_iter().map(|table| table.name).collect())
}

async fn assert_each_has_its_own(groups: &[Group]) {
    let expected = Vec::from_iter((1..=groups.len()).map(|n| Ok(vec![format!("t{n:02}")])));
    assert_eq!(join_all(groups.iter().map(names)).await, expected);
}

fn is_shared(call: &Call) -> bool {
    call.body["TableGroupIds"].as_array().is_some_and(|ids| ids.len() > 1)
}

#[tokio::test]
async fn the_first_goes_at_once_and_the_rest_together() {
    let (simulator, _, groups) = fleet();
    assert_each_has_its_own(&groups).await;
    assert_eq!(simulator.call_count(), 2);
}

#[tokio::test]
async fn a_shared_call_that_is_refused_cut_short_or_vague_is_made_again_by_each() {
    let unnamed = json!({ "TotalCount": 1, "TableInfos": [{ "TableName": "whose" }] });
    let cut_short = json!({ "TotalCount": 5, "TableInfos": [] });
    for fate in [
        Fate::Fail("ResourceNotFound"),
        Fate::Fail("AuthFailure.UnauthorizedOperation"),
        Fate::LoseReply,
        Fate::Reply(unnamed),
        Fate::Reply(cut_short),
    ] {
        let (simulator, _, groups) = fleet();
        simulator.intercept(move |call| if is_shared(call) { fate.clone() } else { Fate::Serve });
        assert_each_has_its_own(&groups).await;
        assert_eq!(simulator.call_count(), GROUPS + 1);
    }
}

#[tokio::test]
async fn nothing_is_shared_with_another_key_or_token_or_cluster() {
    let (simulator, tencent, groups) = fleet();
    let strangers = [
        (Credentials::new("unknown", SECRET_KEY, None).unwrap(), location("1")),
        (Credentials::new(SECRET_ID, "wrong", None).unwrap(), location("2")),
        (Credentials::new(SECRET_ID, SECRET_KEY, Some("wrong")).unwrap(), location("3")),
        (credentials(), Location { region: "ap-tokyo".into(), ..location("4") }),
        (credentials(), Location { cluster_id: "404".into(), ..location("5") }),
    ];
    let strangers = strangers.map(|(credentials, location)| tencent.group(credentials, location));
    let ((), seen) = tokio::join!(assert_each_has_its_own(&groups), join_all(strangers.iter().map(names)));
    assert!(seen[..4].iter().all(Result::is_err) && seen[4] == Ok(vec![]), "{seen:?}");
    assert_eq!(simulator.call_count(), 2 + strangers.len());
}

#[tokio::test]
async fn a_call_that_has_left_takes_no_one_else() {
    let (simulator, _, groups) = fleet();
    let (left, has_left) = tokio::sync::oneshot::channel();
    let ((go_on, held), mut left) = (mpsc::channel::<()>(), Some(left));
    simulator.intercept(move |call| {
        let Some(left) = left.take_if(|_| is_shared(call)) else { return Fate::Serve };
        left.send(()).unwrap();
        held.recv().ok();
        // As things were when it arrived.
        Fate::Reply(json!({ "TotalCount": 0 }))
    });
    let late = async {
        has_left.await.unwrap();
        tokio::join!(biased; names(&groups[2]), async { drop(go_on) }).0
    };
    let (early, late) = tokio::join!(join_all(groups.iter().map(names)), late);
    assert_eq!((&early[2], late), (&Ok(vec![]), Ok(vec!["t03".to_owned()])));
}

#[tokio::test]
async fn a_member_that_gives_up_strands_no_other() {
    let (_simulator, _, groups) = fleet();
    let impatient = tokio::time::timeout(Duration::from_millis(1), names(&groups[1]));
    let (_, _, third, fourth) =
        tokio::join!(biased; names(&groups[0]), impatient, names(&groups[2]), names(&groups[3]));
    assert_eq!([third, fourth], [Ok(vec!["t03".to_owned()]), Ok(vec!["t04".to_owned()])]);
}

#[tokio::test]
async fn tasks_and_files_are_shared_too_and_a_missing_one_fails_only_its_group() {
    let (simulator, _, groups) = fleet();
    let (mut ids, mut files) = (Vec::new(), Vec::new());
    for group in &groups {
        ids.push([task(create(group, "zebra").await)]);
        files.push(group.list_live(usize::MAX).await.unwrap().remove(0).files.remove(0));
    }
    files[3].id.0 = 404;
    let before = simulator.call_count();
    let tasks = join_all(groups.iter().zip(&ids).map(|(group, ids)| group.tasks(ids))).await;
    let found = tasks.into_iter().flat_map(Result::unwrap).map(|task| task.id);
    assert_eq!(Vec::from_iter(found), ids.concat());

    let contents =
        join_all(groups.iter().zip(&files).map(async |(group, file)| group.download(&[file]).await)).await;
    for (n, content) in (1..).zip(contents) {
        let expected = if n == 4 {
            Err(Error::FileNotFound(files[3].id))
        } else {
            Ok(numbered(n..n + 1, "").into_bytes())
        };
        assert_eq!(content.map(|mut files| files.remove(0).bytes), expected);
    }
    assert_eq!(simulator.call_count(), before + 5);
}

/// What each group finds of these tables. The first has no company, and so finds nothing.
async fn found(groups: &[Group], names: &[&str]) -> Vec<Option<Vec<String>>> {
    let find =
        async |group: &Group| Some(group.find_live(names).await?.into_iter().map(|it| it.id).collect());
    join_all(groups.iter().map(find)).await.split_off(1)
}

#[tokio::test]
async fn groups_find_their_own_table_of_one_name_in_one_call_and_none_is_told_that_it_has_none() {
    let (simulator, _, groups) = fleet();
    let mut expected = vec![None; GROUPS - 1];
    for group in (1..=GROUPS).map(|n| n.to_string()) {
        simulator.create_tables(&group, &proto("old_players", ""), "");
    }
    for (group, expected) in ["2", "3", "4"].into_iter().zip(&mut expected) {
        simulator.create_tables(group, &proto("players", ""), "");
        *expected = Some(vec![simulator.table(group, "players").unwrap().id]);
    }
    assert_eq!(found(&groups, &["players"]).await, expected);
    assert_eq!(simulator.call_count(), 1);
    assert_eq!(found(&groups, &["old_players", "missing"]).await, vec![None; GROUPS - 1]);

    simulator.intercept(|_| Fate::Fail("InvalidParameter"));
    assert_eq!(found(&groups, &["players"]).await, vec![None; GROUPS - 1]);
}

#[tokio::test]
async fn a_listing_of_files_serves_whoever_asked_before_it_began_and_a_failed_one_does_not() {
    let (simulator, _, groups) = fleet();
    let asked = std::time::Instant::now();
    simulator.intercept(|_| Fate::Fail("AuthFailure.UnauthorizedOperation"));
    assert!(groups[0].files_since(asked).await.is_err());
    simulator.intercept(|_| Fate::Serve);
    assert_eq!(groups[1].files_since(asked).await.unwrap().len(), GROUPS);

    simulator.create_tables("1", &proto("players", ""), "");
    assert_eq!(groups[2].files_since(asked).await.unwrap().len(), GROUPS);
    assert_eq!(groups[2].files().await.unwrap().len(), GROUPS + 1);
}

#[tokio::test]
async fn the_simulator_limits_each_action_of_each_key_by_itself() {
    let (simulator, group) = start();
    simulator.set_action_limit(Some(1));
    simulator.add_key("other", "key", None);
    let other =
        client(settings(&simulator)).group(Credentials::new("other", "key", None).unwrap(), location("1"));
    let files = file(&proto("players", ""));
    let (uploads, read) =
        tokio::join!(join_all([&group, &group, &other].map(|it| it.verify(&files))), group.files());
    let throttled = |uploads: &[Result<_, Error>]| {
        uploads.iter().filter(|it| it.as_ref().is_err_and(Error::is_throttled)).count()
    };
    assert_eq!((throttled(&uploads[..2]), throttled(&uploads[2..]), read.is_ok()), (1, 0, true));
    assert_eq!(simulator.call_count(), 4);
}
