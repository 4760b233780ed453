//! Lost replies, throttling, bad keys and the fence.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tcaplus_simulator::Fate;
use tcaplus_tencent::{Error, Table};

use crate::*;

fn players(simulator: &Simulator) -> Table {
    simulator.create_tables("1", &proto("players", ""), "");
    Table { name: "players".into(), id: simulator.tables("1")[0].id.clone(), ..Table::default() }
}

#[tokio::test]
async fn a_write_is_sent_once_and_its_error_says_whether_it_may_have_happened() {
    for (fate, unknown, unanswered, happened) in [
        (Fate::LoseReply, true, true, true),
        (Fate::ServeThenFail("InternalError"), true, false, true),
        (Fate::LoseRequest, true, true, false),
        (Fate::Status(502), true, true, false),
        (Fate::Status(307), true, true, false),
        (Fate::Reply(serde_json::json!({ "TableResults": 7 })), true, true, false),
        (Fate::Fail("RequestLimitExceeded"), false, false, false),
    ] {
        let (simulator, group) = start();
        let table = players(&simulator);
        // This leaves a connection in the pool, where a retry by the HTTP library would start.
        group.list_live(usize::MAX).await.unwrap();
        let every_call = fate.clone();
        simulator.intercept(move |_| every_call.clone());

        let error = group.submit(Request::Recycle(&[&table])).await.unwrap_err();
        assert!(error.is_transient(), "{fate:?}");
        assert_eq!((error.may_have_happened(), error.may_still_arrive()), (unknown, unanswered), "{fate:?}");
        assert_eq!(simulator.writes().len(), 1, "{fate:?}");
        assert_eq!(simulator.recycled("1").len(), usize::from(happened), "{fate:?}");
    }
}

#[tokio::test]
async fn a_write_that_is_never_answered_times_out_and_may_have_happened() {
    let simulator = Simulator::start();
    let settings = Settings { write_timeout: Duration::from_secs(3600), ..settings(&simulator) };
    let (group, table) = (client(settings).group(credentials(), location("1")), players(&simulator));
    simulator.intercept(|_| Fate::Hang);
    let an_hour_after_it_lands = async {
        recycled(&simulator).await;
        tokio::time::pause();
    };
    let tables = [&table];
    let (result, ()) = tokio::join!(group.submit(Request::Recycle(&tables)), an_hour_after_it_lands);
    assert_eq!(result, Err(Error::NoReply));
}

#[tokio::test]
async fn a_write_that_never_connected_did_not_happen() {
    // Bound but not listening: the port stays ours, and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint = format!("http://{}", socket.local_addr().unwrap()).parse().unwrap();
    let settings =
        Settings { timeout: Duration::from_secs(60), calls_per_second: 1, ..Settings::new(endpoint) };
    let error = client(settings).group(credentials(), location("1")).verify(&file("")).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot connect to the TcaplusDB API: the connection was refused");
    assert!(error.is_transient() && !error.may_have_happened() && !error.may_still_arrive());
}

#[tokio::test]
async fn a_read_is_retried_a_few_times() {
    let (simulator, group) = start();
    let mut fates = vec![Fate::LoseReply, Fate::Fail("InternalError")];
    simulator.intercept(move |_| fates.pop().unwrap_or(Fate::Serve));
    assert_eq!(*group.files().await.unwrap(), []);
    assert_eq!(simulator.calls().len(), 3);

    simulator.set_outage(true);
    assert_eq!(group.files().await, Err(Error::Status(503)));
    assert!(simulator.calls().len() <= 3 + 5);
    simulator.set_outage(false);
    assert_eq!(*group.files().await.unwrap(), []);
}

#[tokio::test]
async fn a_throttled_read_gets_through() {
    let (simulator, group) = start();
    simulator.set_throttle(Some(0));
    let (console, mut calls) = (simulator.handle(), 0);
    simulator.intercept(move |_| {
        calls += 1;
        console.set_throttle((calls < 2).then_some(0));
        Fate::Serve
    });
    group.files().await.unwrap();
    let calls = simulator.calls();
    let codes: Vec<_> = calls.iter().map(|call| call.error_code()).collect();
    assert_eq!(codes, [Some("RequestLimitExceeded"), Some("RequestLimitExceeded"), None]);
}

#[tokio::test]
async fn the_fence_is_asked_after_the_wait_and_stops_only_writes() {
    let simulator = Simulator::start();
    let leading = Arc::new(AtomicBool::new(true));
    let fence = Arc::clone(&leading);
    let settings = Settings { calls_per_second: 5, ..settings(&simulator) };
    let group =
        Tencent::new(settings, Arc::new(move || fence.load(SeqCst))).group(credentials(), location("1"));
    let table = players(&simulator);
    group.files().await.unwrap();

    // `join!` polls in order, so the lease is lost while the delete waits for its turn.
    let tables = [&table];
    let (result, ()) =
        tokio::join!(group.submit(Request::Recycle(&tables)), async { leading.store(false, SeqCst) });
    assert_eq!(result, Err(Error::Fenced));
    assert!(!Error::Fenced.may_have_happened());
    assert_eq!(group.verify(&file(HEADER)).await.unwrap_err(), Error::Fenced);
    assert_eq!(group.list_live(usize::MAX).await.unwrap().len(), 1);
    assert!(simulator.writes().is_empty());
}

#[tokio::test]
async fn a_refused_key_gives_one_stable_message_without_the_key() {
    let simulator = Simulator::start();
    simulator.add_key("temporary-id", "temporary-key", Some("temporary-token"));
    let tencent = client(settings(&simulator));
    let files = async |id, key, token| {
        tencent.group(Credentials::new(id, key, token).unwrap(), location("1")).files().await
    };
    assert_eq!(files("temporary-id\n", "temporary-key\n", Some("temporary-token\n")).await, Ok([].into()));

    simulator.remove_key(SECRET_ID);
    for (id, key, token, expected) in [
        (SECRET_ID, SECRET_KEY, None, "SecretIdNotFound: SecretId [redacted] is not found."),
        (
            "temporary-id",
            "temporary-key",
            Some("old-token"),
            "TokenFailure: Token `[redacted]` is not valid.",
        ),
        (
            "temporary-id",
            "wrong-key",
            Some("temporary-token"),
            "SignatureFailure: Signature [id] is not that of SecretId [redacted].",
        ),
    ] {
        let error = files(id, key, token).await.unwrap_err();
        let expected = format!("DescribeIdlFileInfos failed: AuthFailure.{expected} (RequestId: [id])");
        assert_eq!(error.to_string(), expected);
        assert!(!error.is_transient() && !error.may_have_happened());
    }
    assert_eq!(simulator.calls().len(), 4);
}

#[tokio::test]
async fn bad_input_is_refused_before_it_is_sent() {
    let (simulator, group) = start();
    let error = group.verify(&file(&" ".repeat(8 << 20))).await.unwrap_err();
    assert_eq!(error.to_string(), "the VerifyIdlFiles request is over the API's limit of 10 MB");

    let location = Location { region: "ap\r\nx: y".into(), ..location("1") };
    let error =
        client(settings(&simulator)).group(credentials(), location).list_live(usize::MAX).await.unwrap_err();
    assert_eq!(error.to_string(), r#""ap\r\nx: y" is not a region such as "ap-shanghai""#);
    assert!(simulator.calls().is_empty());
}

#[tokio::test]
async fn a_write_lands_even_if_its_caller_dies_after_sending_it() {
    let (simulator, group) = start();
    let table = players(&simulator);
    let caller = tokio::spawn(async move { group.submit(Request::Recycle(&[&table])).await });
    let (kill, (is_dead, wait_until_dead)) = (caller.abort_handle(), std::sync::mpsc::channel());
    simulator.intercept(move |_| {
        kill.abort();
        wait_until_dead.recv().unwrap()
    });
    assert!(caller.await.unwrap_err().is_cancelled());
    is_dead.send(Fate::Delay(Duration::from_millis(20))).unwrap();
    recycled(&simulator).await;
    assert_eq!(simulator.counts("1", "players").deletes.carried_out, 1);
}

async fn recycled(simulator: &Simulator) {
    let polling = async {
        while simulator.recycled("1").is_empty() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), polling).await.expect("the delete lands");
}
