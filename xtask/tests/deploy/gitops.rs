use std::fs;

use anyhow::Result;
use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};
use serde_json::{Value, json};
use tcaplus_api::Reason;
use tcaplus_testkit::repo_root;

use crate::support::{documents, of_kind, render};

/// Runs the shipped health check as Argo CD does: in Lua 5.1, without the string library.
fn argo_cd_health(resource: &Value) -> Value {
    let file = fs::read_to_string(repo_root().join("samples/argocd/argocd-cm.yaml")).unwrap();
    let crd = tcaplus_api::crd().spec;
    let key = format!("resource.customizations.health.{}_{}", crd.group, crd.names.kind);
    let settings = documents(&file).unwrap().remove(0);

    let lua = Lua::new_with(StdLib::NONE, LuaOptions::new()).unwrap();
    lua.globals().set("obj", lua.to_value(resource).unwrap()).unwrap();
    lua.from_value(lua.load(settings["data"][key].as_str().unwrap()).eval().unwrap()).unwrap()
}

fn resource(reason: Reason) -> Value {
    let condition = |type_: &str, holds: bool| {
        let status = if holds { "True" } else { "False" };
        json!({ "type": type_, "status": status, "reason": reason.as_str(), "message": "details" })
    };
    let mut conditions = vec![condition("Ready", reason.is_ready())];
    conditions.extend(reason.is_reconciling().then(|| condition("Reconciling", true)));
    conditions.extend(reason.is_stalled().then(|| condition("Stalled", true)));
    json!({ "metadata": { "generation": 2 }, "status": { "observedGeneration": 2, "conditions": conditions } })
}

#[test]
fn argo_cd_gives_each_reason_its_health() {
    use Reason::*;
    for &reason in Reason::ALL {
        let health = match reason {
            Accepted | NoTables | Applied | RemovalPending => "Healthy",
            ConfigMapNotFound | ChecksumMismatch | Applying | CloudUnavailable | WaitingForRollout
            | WaitingForServers | WaitingForWindow => "Progressing",
            Suspended => "Suspended",
            _ => "Degraded",
        };
        let expected = json!({ "status": health, "message": format!("{reason}: details") });
        assert_eq!(argo_cd_health(&resource(reason)), expected);
    }
}

#[test]
fn argo_cd_puts_stalled_and_reconciling_before_ready() {
    for (type_, status, health) in [
        ("Stalled", "True", "Degraded"),
        ("Reconciling", "True", "Progressing"),
        ("Stalled", "False", "Healthy"),
    ] {
        let mut resource = resource(Reason::Applied);
        resource["status"]["conditions"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "type": type_, "status": status }));
        assert_eq!(argo_cd_health(&resource)["status"], health);
    }
}

#[test]
fn argo_cd_does_not_trust_a_status_of_another_generation() {
    let edited = |reason| {
        let mut resource = resource(reason);
        resource["metadata"]["generation"] = json!(3);
        resource
    };
    let new = json!({ "metadata": { "generation": 1 }, "status": { "observedGeneration": -1 } });
    let bare = json!({ "metadata": { "generation": 1 } });
    for resource in [edited(Reason::Applied), edited(Reason::InvalidSchema), new, bare] {
        assert_eq!(argo_cd_health(&resource)["status"], "Progressing", "{resource}");
    }
}

#[test]
fn the_flux_sample_holds_the_servers_until_the_tables_are_healthy() -> Result<()> {
    let sample = documents(&fs::read_to_string(repo_root().join("samples/flux/tables.yaml"))?)?;
    let [tables, servers] = &sample[..] else { panic!("expected two Kustomizations") };
    assert_eq!(tables["spec"]["wait"], true);
    assert_eq!(servers["spec"]["dependsOn"][0]["name"], tables["metadata"]["name"]);
    Ok(())
}

#[test]
fn the_generated_name_reaches_every_resource_and_cannot_be_edited_in_place() -> Result<()> {
    for (sample, name, count) in [("kustomize", "puzzle-tables-", 1), ("fleet", "fleet-tables-", 5)] {
        let objects = render(&repo_root().join("samples").join(sample))?;
        let config_map = of_kind(&objects, "ConfigMap");
        let generated = config_map["metadata"]["name"].as_str().unwrap();
        assert!(generated.starts_with(name) && config_map["immutable"] == true);
        assert_eq!(
            objects.iter().filter(|it| it["spec"]["configMapRef"]["name"] == generated).count(),
            count
        );
    }
    Ok(())
}
