//! Three tables' whole lives, as a check of what the operators assume about the live service.
//!
//! To run it against your account, which is billed for three tables of about the smallest size:
//!
//! ```sh
//! export TENCENTCLOUD_SECRET_ID=... TENCENTCLOUD_SECRET_KEY=... TENCENTCLOUD_REGION=...
//! export TCAPLUS_SMOKE_CLUSTER_ID=... TCAPLUS_SMOKE_TABLE_GROUP_ID=...
//! cargo test -p tcaplus-simulator --test smoke -- --ignored --nocapture
//! ```
//!
//! `TENCENTCLOUD_SECURITY_TOKEN` and `TCAPLUS_SMOKE_ENDPOINT` are optional. It touches only the tables and files
//! that it creates, and leaves the tables in the recycle bin for you to erase, after a failure too.

mod account;
mod cleanup;
mod files;
mod report;
mod simulated;
mod tables;

use std::{env, rc::Rc, time::Duration};

use anyhow::{Context, Result, ensure};
use tcaplus_tencent::{Credentials, Endpoint, Location};
use tokio::task::LocalSet;

use account::{Pace, Smoke};
use report::{Assumption, Report};

#[tokio::test]
#[ignore = "needs a Tencent Cloud account, and costs money"]
async fn against_your_account() -> Result<()> {
    let var = |name| env::var(name).with_context(|| format!("set {name}"));
    let token = env::var("TENCENTCLOUD_SECURITY_TOKEN").ok();
    let credentials = Credentials::new(
        &var("TENCENTCLOUD_SECRET_ID")?,
        &var("TENCENTCLOUD_SECRET_KEY")?,
        token.as_deref(),
    )?;
    let location = Location {
        region: var("TENCENTCLOUD_REGION")?,
        cluster_id: var("TCAPLUS_SMOKE_CLUSTER_ID")?,
        table_group_id: var("TCAPLUS_SMOKE_TABLE_GROUP_ID")?,
    };
    let endpoint = env::var("TCAPLUS_SMOKE_ENDPOINT").map_or(Ok(Endpoint::default()), |url| url.parse())?;
    let endpoint = endpoint.with_proxy_from_env()?;
    let pace = Pace { calls_per_second: 4, patience: Duration::from_mins(10), grace: Duration::from_mins(2) };
    let report = run(Smoke::new(endpoint, credentials, location, pace), every_step).await;
    ensure!(report.passes(), "the service is not shown to be as the operators need it; see the table above");
    Ok(())
}

/// Runs `steps`, cleans up however they end, and prints the report.
async fn run(smoke: Smoke, steps: impl AsyncFnOnce(&Smoke) + 'static) -> Report {
    println!("its tables are named {}_*, and its files {}*", smoke.stem, smoke.file_prefix);
    let (smoke, tasks) = (Rc::new(smoke), LocalSet::new());
    let for_steps = Rc::clone(&smoke);
    // As a task, so that a panic ends only the steps.
    let ended = tasks.run_until(tasks.spawn_local(async move { steps(&for_steps).await })).await;
    if let Err(panic) = ended {
        smoke.report.borrow_mut().mishaps.push(panic.to_string());
    }
    smoke.clean_up().await;
    let report = smoke.report.take();
    println!("{report}");
    report
}

/// Each step stops at the first finding that leaves it nothing to go on with. The next one still runs.
async fn every_step(smoke: &Smoke) {
    smoke.read_what_is_not_there().await;
    smoke.upload_a_name_with_a_folder().await;
    smoke.upload_a_file_with_no_table().await;
    smoke.list_more_than_a_page().await;
    smoke.keep_a_list("list", Assumption::List, "TableType=LIST;ListNum=9").await;
    smoke.keep_a_list("sorted", Assumption::SortList, "TableType=SORTLIST;ListNum=9;SortField=score").await;
    if smoke.create().await.is_some() {
        smoke.create_again().await;
        smoke.verify_a_table_that_exists().await;
        smoke.alter(Assumption::AddField, "int32 level = 3; int32 gold = 4;").await;
        if smoke.report.borrow().held(Assumption::AddField) {
            smoke.alter(Assumption::RemoveField, "int32 level = 3;").await;
        }
        smoke.resize().await;
        smoke.change_mark().await;
        smoke.recycle_and_recover().await;
        smoke.delete_files().await;
    }
    smoke.report.borrow_mut().conclude();
}
