//! Calls every method of the client, and prints each exchange as a line of JSON for the conformance check.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use serde_json::json;
use tcaplus_simulator::{CLUSTER_ID, PROVIDER_ID, REGION, ROLE_ARN, Simulator, WEB_IDENTITY_TOKEN};
use tcaplus_tencent::{
    BATCH, Capacity, Identity, Location, NewFile, NewTable, Outcome, Request, Settings, Tencent,
};

/// One more list table than fits a batch, so that `compare` takes both of its forms.
fn lists(more_fields: &str) -> [NewFile; 1] {
    let header = r#"syntax = "proto3"; import "tcaplusservice.optionv1.proto";"#;
    let body = r#"option (tcaplusservice.tcaplus_primary_key) = "id";
        option (tcaplusservice.tcaplus_customattr) = "TableType=LIST;ListNum=9"; int64 id = 1;"#;
    let messages: String = (0..=BATCH).map(|n| format!("message t{n} {{ {body} {more_fields} }}")).collect();
    [NewFile { name: "lists".to_owned(), text: format!("{header}{messages}") }]
}

fn ids(outcomes: &[Outcome]) -> Result<Vec<String>> {
    match &outcomes[0] {
        Outcome::Tasks(ids) => Ok(ids.clone()),
        Outcome::Application(id) => Ok(vec![id.clone()]),
        other => anyhow::bail!("the change was not accepted: {other:?}"),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let simulator = Simulator::start();
    let endpoint = simulator.endpoint().parse()?;
    let settings =
        Settings { timeout: Duration::from_secs(60), calls_per_second: 1000, ..Settings::new(endpoint) };
    let location =
        Location { region: REGION.into(), cluster_id: CLUSTER_ID.into(), table_group_id: "1".into() };
    let tencent = Tencent::new(settings, Arc::new(|| true));
    let token = tempfile::NamedTempFile::new()?;
    std::fs::write(&token, WEB_IDENTITY_TOKEN)?;
    let identity = Identity::from_variables(|name| match name {
        "TKE_REGION" => Some(REGION.into()),
        "TKE_PROVIDER_ID" => Some(PROVIDER_ID.into()),
        "TKE_ROLE_ARN" => Some(ROLE_ARN.into()),
        _ => Some(token.path().to_str()?.into()),
    })?;
    let credentials =
        tencent.login(identity, simulator.endpoint().parse()?, "recorder").credentials().await?;
    let [group, second, third] = ["1001", "2", "3"].map(|id| {
        tencent.group(credentials.clone(), Location { table_group_id: id.into(), ..location.clone() })
    });

    group.ensure("亚服_1").await?;
    // The last two share a call.
    tokio::try_join!(group.list_bin(), second.list_bin(), third.list_bin())?;
    ensure!(group.list_live(usize::MAX).await?.is_empty());
    let upload = group.verify(&lists("")).await?;
    let capacity = Capacity { volume_gb: 1, read_cu: 80, write_cu: 26 };
    let new: Vec<_> =
        (0..=BATCH).map(|n| NewTable { name: format!("t{n}"), capacity, memo: "a".into() }).collect();
    for batch in new.chunks(BATCH) {
        group.tasks(&ids(&group.submit(Request::Create(&upload, batch)).await?)?).await?;
    }
    let tables = group.list_live(usize::MAX).await?;
    let table = &tables[0];
    group.download(&Vec::from_iter(&table.files)).await?;

    simulator.set_blank_errors(true);
    let upload = group.compare(&lists("bool vip = 2;"), &tables.iter().collect::<Vec<_>>()).await?;
    ids(&group.submit(Request::Modify(&upload, &[table])).await?)?;
    ids(&group.submit(Request::Resize(&[(table, Capacity { volume_gb: 2, ..capacity })])).await?)?;
    group.submit(Request::SetMemos(&[(table, "b".to_owned())])).await?;
    group.verify_without_group(&lists("")).await?;
    group.delete_files(&group.files().await?).await?;

    simulator.set_approval(true);
    let application = ids(&group.submit(Request::Recycle(&[table])).await?)?;
    simulator.approve(&application[0]);
    group.applications(&application).await?;
    group.search_tasks(jiff::Timestamp::UNIX_EPOCH, None).await?;
    ids(&group.submit(Request::Recover(&[&group.list_bin().await?[0]])).await?)?;

    for call in simulator.calls() {
        println!("{}", json!({ "action": call.action, "request": call.body, "reply": call.reply }));
    }
    Ok(())
}
