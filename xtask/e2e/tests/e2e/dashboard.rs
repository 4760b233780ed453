//! The Grafana dashboard, against what an operator really serves.

use std::{collections::BTreeSet, fs, process::Command};

use tcaplus_testkit::repo_root;

use crate::prelude::*;

for_both!(it_shows_exactly_the_metrics_that_are_served);

fn dashboard() -> String {
    fs::read_to_string(repo_root().join("deploy/components/prometheus/dashboard.json")).unwrap()
}

/// Each series, without its value.
fn scrape(variant: Variant) -> Vec<String> {
    let (_lab, operator) = running(variant, "");
    let (_, text) = operator.http("/metrics").unwrap();
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    samples.map(|line| line.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

fn metrics(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("tcaplus_")).collect()
}

fn it_shows_exactly_the_metrics_that_are_served(variant: Variant) {
    let scraped = scrape(variant).join("\n");
    let mut served = metrics(&scraped);
    served.retain(|name| !name.ends_with("_seconds_sum") && !name.ends_with("_seconds_count"));
    assert_eq!(metrics(&dashboard()), served);
}

/// That takes the right syntax, metric, labels and label values.
#[test]
#[ignore = "needs promtool on the path; .ci/run installs it"]
fn promtool_finds_data_for_each_query_and_its_legend() {
    let input = Vec::from_iter(scrape(External).iter().map(|series| {
        let (name, labels) = series.split_once('{').unwrap_or((series, "}"));
        json!({ "series": format!(r#"{name}{{job="operator",namespace="ops",{labels}"#), "values": "1+1x10" })
    }));
    let dashboard: Value = serde_json::from_str(&dashboard()).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter().filter(|panel| panel["type"] != "row");
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
    let mut queries = Vec::from_iter(targets.map(|target| {
        let legend = target["legendFormat"].as_str().unwrap_or_default().split("{{").skip(1);
        (target["expr"].as_str().unwrap(), Vec::from_iter(legend.map(|it| it.split_once("}}").unwrap().0)))
    }));
    for variable in
        dashboard["templating"]["list"].as_array().unwrap().iter().filter(|it| it["type"] == "query")
    {
        let arguments = variable["query"].as_str().unwrap().strip_prefix("label_values(").unwrap();
        let (series, label) = arguments.trim_end_matches(')').rsplit_once(", ").unwrap();
        queries.push((series, vec![label]));
    }
    let checks = Vec::from_iter(queries.iter().map(|(query, labels)| {
        let query =
            query.replace("$namespace", "ops").replace("$job", "operator").replace("$__rate_interval", "5m");
        let with_labels = labels.iter().fold(format!("({query})"), |with_labels, label| {
            format!(r#"({with_labels} and on ({label}) {{job="operator", {label}!=""}})"#)
        });
        json!({ "expr": format!("group({with_labels})"), "eval_time": "10m", "exp_samples": [{ "labels": "{}", "value": 1 }] })
    }));
    let cases = Lab::shared().dir().join("cases.json");
    let test = json!({ "interval": "1m", "input_series": input, "promql_expr_test": checks });
    fs::write(&cases, json!({ "tests": [test] }).to_string()).unwrap();
    assert!(Command::new("promtool").args(["test", "rules"]).arg(cases).status().unwrap().success());
}
