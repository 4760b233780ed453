//! The dashboard as it ships. Its queries are tested end to end, against a running operator.

use std::fs;

use anyhow::Result;
use serde_json::json;
use tcaplus_api::Reason;
use tcaplus_testkit::repo_root;

use crate::support::{Overlay, of_kind};

fn dashboard() -> Result<String> {
    Ok(fs::read_to_string(repo_root().join("deploy/components/prometheus/dashboard.json"))?)
}

#[test]
fn the_component_ships_it_beside_the_operator_for_grafanas_sidecar() -> Result<()> {
    for settings in [json!({}), json!({ "namespace": "shard-a", "nameSuffix": "-a" })] {
        let objects = Overlay::new("external", &["prometheus"], settings)?.render()?;
        let (shipped, deployment) = (of_kind(&objects, "ConfigMap"), of_kind(&objects, "Deployment"));
        assert_eq!(shipped["data"]["tcaplus.json"], dashboard()?);
        assert_eq!(shipped["metadata"]["labels"]["grafana_dashboard"], "1");
        for field in ["name", "namespace"] {
            assert_eq!(shipped["metadata"][field], deployment["metadata"][field]);
        }
    }
    Ok(())
}

#[test]
fn its_totals_count_every_reason() -> Result<()> {
    for class in [Reason::is_ready, Reason::is_reconciling, Reason::is_stalled, |it| it == Reason::Suspended]
    {
        let names = Vec::from_iter(Reason::ALL.iter().filter(|&&it| class(it)).map(|it| it.as_str()));
        assert!(dashboard()?.contains(&format!(r#"reason=~\"{}\""#, names.join("|"))), "{names:?}");
    }
    Ok(())
}
