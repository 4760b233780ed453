//! The smoke test against the simulator: it must tell each behaviour apart, and always clean up.

use std::{mem, time::Duration};

use tcaplus_simulator::{CLUSTER_ID, Call, Fate, REGION, SECRET_ID, SECRET_KEY, Simulator};
use tcaplus_tencent::{Credentials, Location};

use crate::{Assumption::*, Pace, Report, Smoke, every_step, run};

const GROUP: &str = "1";
const BYSTANDER: &str = r#"syntax = "proto3"; import "tcaplusservice.optionv1.proto";
    message players { option (tcaplusservice.tcaplus_primary_key) = "id"; int64 id = 1; }"#;

/// A simulator with a table of someone else's, and a run against it in which `fate` meets each call.
fn start(mut fate: impl FnMut(&Call) -> Fate + Send + 'static) -> (Simulator, Smoke) {
    let simulator = Simulator::start();
    simulator.create_tables(GROUP, BYSTANDER, "");
    let handle = simulator.handle();
    simulator.intercept(move |call| {
        // A resize runs until it is asked after, so that its tasks can be counted.
        match call.action.as_str() {
            "ModifyTableQuotas" => handle.hold_tasks(),
            _ if call.body["TaskIds"].is_array() => handle.release_tasks(),
            _ => {}
        }
        fate(call)
    });
    let location =
        Location { region: REGION.into(), cluster_id: CLUSTER_ID.into(), table_group_id: GROUP.into() };
    let credentials = Credentials::new(SECRET_ID, SECRET_KEY, None).unwrap();
    let pace = Pace { calls_per_second: 1000, patience: Duration::from_secs(60), grace: Duration::ZERO };
    let smoke = Smoke::new(simulator.endpoint().parse().unwrap(), credentials, location, pace);
    (simulator, smoke)
}

/// Gives this fate to the first call of `action` on the main table.
fn once(action: &'static str, mut fate: Fate) -> impl FnMut(&Call) -> Fate + Send + 'static {
    move |call| {
        let is_due = call.action == action && call.tables()[0].ends_with("_main");
        if is_due { mem::replace(&mut fate, Fate::Serve) } else { Fate::Serve }
    }
}

/// Only the bystander is live, this many tables are in the bin and reported so, and no file is unused.
#[track_caller]
fn assert_clean(simulator: &Simulator, report: &Report, binned: usize) {
    assert_eq!(Vec::from_iter(simulator.tables(GROUP).into_iter().map(|table| table.name)), ["players"]);
    assert_eq!((simulator.recycled(GROUP).len(), simulator.erased(GROUP).len()), (binned, 0));
    for table in simulator.recycled(GROUP) {
        let counts = simulator.counts(GROUP, &table.name);
        assert_eq!(counts.deletes.received, 1 + counts.recoveries.carried_out, "{}", table.name);
        assert!(report.left.contains(&format!("table {}, in the recycle bin", table.name)));
    }
    let used: Vec<i64> = simulator.all_tables().into_iter().flat_map(|table| table.file_ids).collect();
    assert_eq!(simulator.files().len(), used.len());
}

#[tokio::test]
async fn as_documented_every_assumption_holds() {
    let (simulator, smoke) = start(|_| Fate::Serve);
    let report = run(smoke, every_step).await;
    assert_eq!((report.refuted(), report.unreached()), (vec![], vec![Approval]));
    assert!(report.passes());
    assert_clean(&simulator, &report, 3);
}

#[tokio::test]
async fn as_captured_it_names_each_difference_and_passes() {
    let (simulator, smoke) = start(|_| Fate::Serve);
    simulator.set_as_captured(true);
    simulator.set_largest_limit(Some(20));
    simulator.stick_next_task(GROUP, &smoke.table_name("main"), true);
    let report = run(smoke, every_step).await;
    assert_eq!(report.refuted(), [FileBatch, MarkInBin, UnitsReadBack, OneResizeTask, TaskEnds]);
    assert!(report.passes());
    assert_clean(&simulator, &report, 3);
}

#[tokio::test]
async fn it_follows_approvals_in_the_console() {
    let (simulator, smoke) = start(|_| Fate::Serve);
    simulator.set_approval(true);
    let console = simulator.handle();
    simulator.intercept(move |_| {
        console.pending_applications().iter().for_each(|id| console.approve(id));
        Fate::Serve
    });
    let report = run(smoke, every_step).await;
    assert!(report.held(Approval) && report.passes());
    assert_clean(&simulator, &report, 3);
}

#[tokio::test]
async fn a_mark_that_is_not_kept_fails_it_and_the_rest_is_still_settled() {
    let (simulator, smoke) = start(|_| Fate::Serve);
    simulator.set_memos_drop_punctuation(true);
    let report = run(smoke, every_step).await;
    assert_eq!((report.refuted(), report.unreached()), (vec![Mark, MarkChange], vec![Approval]));
    assert!(!report.passes());
    assert_clean(&simulator, &report, 3);
}

#[tokio::test]
async fn a_refusal_half_way_is_laid_to_its_assumption() {
    for (action, code, refuted) in [
        ("CreateTables", "InvalidParameterValue", LongMark),
        ("ModifyTables", "FailedOperation", AddField),
        ("RecoverRecycleTables", "AuthFailure.UnauthorizedOperation", Access),
    ] {
        let (simulator, smoke) = start(once(action, Fate::Fail(code)));
        let report = run(smoke, every_step).await;
        assert_eq!(report.refuted(), [refuted]);
        assert!(report.held(Recycle) && !report.passes());
        assert_clean(&simulator, &report, 3);
    }
}

#[tokio::test]
async fn a_lost_reply_refutes_nothing_and_its_table_is_still_found() {
    for action in ["CreateTables", "DeleteTables"] {
        let (simulator, smoke) = start(once(action, Fate::LoseReply));
        let report = run(smoke, every_step).await;
        assert_eq!(report.refuted(), []);
        assert!(report.unreached().contains(&Recover) && !report.passes());
        assert_clean(&simulator, &report, 3);
    }
}

#[tokio::test]
async fn a_delete_whose_fate_is_unknown_is_not_repeated_and_its_table_is_named() {
    let (simulator, smoke) = start(once("DeleteTables", Fate::LoseRequest));
    let name = smoke.table_name("main");
    let report = run(smoke, every_step).await;
    assert!(simulator.table(GROUP, &name).is_some());
    assert!(report.to_string().contains(&format!("table {name} may be live")));
    assert_eq!(simulator.recycled(GROUP).len(), 2);
}

#[tokio::test]
async fn it_cleans_up_after_a_panic() {
    let (simulator, smoke) = start(|_| Fate::Serve);
    let report = run(smoke, async |smoke: &Smoke| {
        smoke.upload_a_name_with_a_folder().await;
        smoke.create().await;
        panic!("half way");
    })
    .await;
    assert!(report.mishaps[0].contains("half way") && !report.passes());
    assert_clean(&simulator, &report, 1);
}
