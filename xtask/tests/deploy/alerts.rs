use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tcaplus_api::Reason;

use crate::support::{Overlay, of_kind};

fn rule_file() -> Result<Value> {
    let objects = Overlay::new("owned", &["prometheus"], json!({}))?.render()?;
    Ok(of_kind(&objects, "PrometheusRule")["spec"].clone())
}

#[test]
fn the_alerts_name_every_stalled_and_reconciling_reason() -> Result<()> {
    let rules = rule_file()?.to_string();
    for class in [Reason::is_stalled, Reason::is_reconciling] {
        // These waits may rightly last for days, and have alerts of their own.
        let reasons = Reason::ALL.iter().filter(|&&it| class(it) && !it.as_str().starts_with("WaitingFor"));
        let names: Vec<_> = reasons.map(|reason| reason.as_str()).collect();
        assert!(rules.contains(&format!(r#"reason=~\"{}\""#, names.join("|"))), "{names:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs promtool on the path; .ci/run installs it"]
fn promtool_sees_each_alert_fire_on_its_own_fault_only() -> Result<()> {
    let healthy = [
        (r#"up{pod="leader","#, "1x90"),
        (r#"tcaplus_leader{pod="leader","#, "1x90"),
        (r#"tcaplus_leader{pod="standby","#, "0x90"),
        (r#"tcaplus_watch_up{pod="leader",watch="configmaps","#, "1x90"),
        (r#"tcaplus_watch_up{pod="standby",watch="configmaps","#, "0x90"),
        (r#"tcaplus_reconciles_total{result="conflict","#, "0+5x90"),
        (r#"tcaplus_reconciles_total{result="error","#, "3x90"),
        (r#"tcaplus_queue_depth{"#, "2x90"),
        (r#"tcaplus_resources{reason="Applied","#, "9x90"),
        (r#"tcaplus_resources{reason="Drifted","#, "0x90"),
        (r#"tcaplus_resources{reason="Applying","#, "0x90"),
        (r#"tcaplus_rollout_waiting{cause="blocked","#, "0x90"),
        (r#"tcaplus_rollout_waiting{cause="earlier_wave","#, "5x90"),
        (r#"tcaplus_rollout_waiting{cause="soak","#, "2x90"),
        (r#"tcaplus_waiting{for="window","#, "0x90"),
        (r#"tcaplus_waiting_longest_seconds{for="servers","#, "21000x90"),
        (r#"tcaplus_waiting_longest_seconds{for="wave","#, "86000x90"),
        (r#"tcaplus_waiting_longest_seconds{for="window","#, "690000x90"),
    ];
    let faults = [
        ("TcaplusOperatorDown", r#"up{pod="leader","#, "0x90"),
        ("TcaplusOperatorHasNoLeader", r#"tcaplus_leader{pod="leader","#, "0x90"),
        ("TcaplusWatchDown", r#"tcaplus_watch_up{pod="leader",watch="configmaps","#, "0x90"),
        ("TcaplusReconcileErrors", r#"tcaplus_reconciles_total{result="error","#, "0+1x90"),
        ("TcaplusQueueBacklog", r#"tcaplus_queue_depth{"#, "500x90"),
        ("TcaplusResourcesStalled", r#"tcaplus_resources{reason="Drifted","#, "1x90"),
        ("TcaplusResourcesNotConverging", r#"tcaplus_resources{reason="Applying","#, "1x90"),
        ("TcaplusRolloutBlocked", r#"tcaplus_rollout_waiting{cause="blocked","#, "1x90"),
        ("TcaplusRolloutStuck", r#"tcaplus_rollout_waiting{cause="soak","#, "0x90"),
        ("TcaplusWaitingForServers", r#"tcaplus_waiting_longest_seconds{for="servers","#, "21000+60x90"),
        ("TcaplusWaitingForWave", r#"tcaplus_waiting_longest_seconds{for="wave","#, "86000+60x90"),
        ("TcaplusWaitingForWindow", r#"tcaplus_waiting_longest_seconds{for="window","#, "690000+60x90"),
    ];
    let rules = rule_file()?;
    assert_eq!(rules["groups"][0]["rules"].as_array().unwrap().len(), faults.len());

    let cases = faults.map(|(alert, broken, broken_values)| {
        let input = healthy.map(|(series, values)| {
            let values = if series == broken { broken_values } else { values };
            json!({ "series": format!(r#"{series}job="owned-operator"}}"#), "values": values })
        });
        let firing = json!({
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": "80m",
            "exp_samples": [{ "labels": format!(r#"{{alertname="{alert}"}}"#), "value": 1 }],
        });
        json!({ "interval": "1m", "input_series": input, "promql_expr_test": [firing] })
    });
    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join("rules.json"), rules.to_string())?;
    fs::write(
        dir.path().join("cases.json"),
        json!({ "rule_files": ["rules.json"], "tests": cases }).to_string(),
    )?;
    let verdict =
        Command::new("promtool").current_dir(&dir).args(["test", "rules", "cases.json"]).status()?;
    ensure!(verdict.success(), "promtool disagrees");
    Ok(())
}
