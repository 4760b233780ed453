//! `samples/chart` as Helm renders it.

use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use tcaplus_testkit::{Program, repo_root};

use crate::support::{documents, with_values};

/// The resources of the release `arena`, after its one ConfigMap.
fn resources(values: &Value) -> Result<Vec<Value>> {
    let mut helm = Command::new(Program::Helm.path()?);
    let mut objects = documents(&with_values(
        helm.args(["template", "arena"]).arg(repo_root().join("samples/chart")),
        values,
    )?)?;
    assert_eq!(objects.remove(0)["kind"], "ConfigMap");
    assert!(objects.iter().all(|object| object["kind"] == "Tcaplus"));
    Ok(objects)
}

fn realm(name: &str, group: u32, wave: &str) -> Value {
    json!({ "name": name, "tableGroupId": group.to_string(), "wave": wave })
}

fn fleet() -> Value {
    json!({
        "target": { "region": "ap-shanghai", "clusterId": "1" },
        "waves": [{ "name": "canary", "soak": "1h" }, { "name": "empty", "soak": "9h" }, { "name": "early" }, { "name": "rest" }],
        "realms": [realm("a", 1, "canary"), realm("b", 2, "early"), realm("c", 3, "rest")],
    })
}

#[test]
fn each_wave_follows_the_last_one_with_realms_in_its_own_fleet_by_that_ones_soak() -> Result<()> {
    let labels = |wave| json!({ "wave": wave, "example.blazehu.com/fleet": "arena" });
    let rollouts = [
        Value::Null,
        json!({ "after": { "matchLabels": labels("canary") }, "soak": "1h" }),
        json!({ "after": { "matchLabels": labels("early") } }),
    ];
    let resources = resources(&fleet())?;
    assert_eq!(resources.len(), 3);
    for ((resource, wave), rollout) in resources.iter().zip(["canary", "early", "rest"]).zip(rollouts) {
        assert_eq!(
            (&resource["metadata"]["labels"], &resource["spec"]["rollout"]),
            (&labels(wave), &rollout)
        );
    }
    Ok(())
}

#[test]
fn every_field_of_the_spec_can_be_set_for_the_fleet_for_a_realm_or_for_a_release_without_realms() -> Result<()>
{
    let selector = json!({ "matchExpressions": [{ "key": "app", "operator": "In", "values": ["1"] }] });
    let mut spec = json!({
        "approvedPlan": "plan-1", "checksum": "sha256:00", "configMapRef": { "name": "hotfix" }, "rebuild": ["on"],
        "removalPolicy": "Hold", "rollout": { "after": selector, "soak": "5m" }, "servers": { "selector": selector }, "suspend": false,
        "windows": [{ "kind": "Deny", "from": "2027-02-05T00:00:00+08:00", "until": "2027-02-09T00:00:00+08:00", "reason": "a: {{ b }}\n---\n#" }],
        "target": {
            "region": "r", "clusterId": "010", "tableGroupId": "1e3", "tableGroupName": "一区", "credentialsSecretRef": { "name": "key" },
            "capacity": { "readCu": 1_000_000, "tables": { "Mail": { "volumeGb": 3 } } }, "adopt": true, "adoptFrom": "a/b", "deletionPolicy": "Recycle",
        },
    });
    for owned in [false, true] {
        if owned {
            spec.as_object_mut().unwrap().remove("configMapRef");
            spec["configMapTemplate"] = json!({ "name": "own", "data": { "a.proto": "x\n" } });
        }
        let mut own = spec.clone();
        (own["name"], own["labels"], own["annotations"]) =
            ("a".into(), json!({ "shard": "1" }), json!({ "note": "yes" }));
        let mut shared = spec.clone();
        shared["realms"] = json!([{ "name": "a" }]);
        for values in [&spec, &shared, &json!({ "realms": [own] })] {
            assert_eq!(resources(values)?[0]["spec"], spec, "{values}");
        }
        let metadata = &resources(&json!({ "realms": [own] }))?[0]["metadata"];
        assert_eq!([&metadata["labels"]["shard"], &metadata["annotations"]["note"]], ["1", "yes"]);
    }
    let crd = serde_json::to_value(tcaplus_api::crd())?;
    let fields = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
    assert_eq!(
        fields.as_object().unwrap().len(),
        spec.as_object().unwrap().len() + 1,
        "a field is not tried"
    );
    Ok(())
}

#[test]
fn a_realm_overrides_only_what_it_names_and_only_for_itself() -> Result<()> {
    let mut values = fleet();
    values["suspend"] = true.into();
    values["checksum"] = "again".into();
    values["target"]["capacity"] = json!({ "readCu": 100, "writeCu": 50 });
    values["servers"] = json!({ "selector": { "matchLabels": { "realm": "$(REALM)" } } });
    values["realms"][1] = json!({
        "name": "b", "tableGroupId": "2", "wave": "early", "suspend": false, "servers": null, "rollout": { "soak": "1s" },
        "target": { "clusterId": 12_345_678, "capacity": { "readCu": 500 } },
    });
    let [a, b, c] = &Vec::from_iter(resources(&values)?.iter().map(|it| it["spec"].clone()))[..] else {
        panic!()
    };
    assert_eq!(b["target"]["clusterId"], "12345678");
    assert_eq!(b["target"]["capacity"], json!({ "readCu": 500, "writeCu": 50 }));
    assert_eq!((&b["suspend"], b.get("servers")), (&json!(false), None));
    assert_eq!([&b["rollout"]["soak"], &b["rollout"]["after"]["matchLabels"]["wave"]], ["1s", "canary"]);
    for (spec, name) in [(a, "a"), (c, "c")] {
        assert_eq!((&spec["suspend"], &spec["target"]["capacity"]["readCu"]), (&json!(true), &json!(100)));
        assert_eq!(spec["servers"]["selector"]["matchLabels"]["realm"], name);
        assert!(
            spec["checksum"].as_str().unwrap().starts_with("again sha256:"),
            "new files must still be a new generation"
        );
    }
    Ok(())
}

#[test]
fn mistakes_are_refused_by_name() {
    for (path, value, named) in [
        ("suspended", json!(true), "suspended"),
        ("target/clusterID", json!("1"), "clusterID"),
        ("target/capacity", json!({ "tables": { "Mail": { "readCU": 1 } } }), "readCU"),
        ("removalPolicy", json!("keep"), "removalPolicy"),
        ("waves/0/soak", json!("1 hour"), "soak"),
        ("realms/1/group", json!("2"), "group"),
        ("realms/1/windows", json!([{ "kind": "Allow", "timezone": "UTC" }]), "timezone"),
        ("realms/1/name", json!("Realm_2"), "Realm_2"),
        ("realms/1/name", json!("a"), r#"both have the name "a""#),
        ("realms/1/tableGroupId", json!("3"), r#"realms "b" and "c" both have the tableGroupId "3""#),
        ("realms/1/tableGroupId", json!(0o101), r#"realm "b" has the number 65 for tableGroupId"#),
        ("target/tableGroupName", json!("all"), r#"both have the tableGroupName "all""#),
        ("realms/1/tableGroupId", json!(""), r#"realm "b" has a target without tableGroupId"#),
        ("realms/1/wave", json!("erly"), r#"realm "b" has the wave "erly""#),
        ("realms/1", json!({ "name": "b", "tableGroupId": "2" }), r#"realm "b" has no wave"#),
        ("realms/1/labels", json!({ "wave": "rest" }), r#"realm "b" sets the label "wave""#),
        (
            "realms/0/rollout",
            json!({ "soak": "1m" }),
            r#"realm "a" has a rollout, but nothing to come after"#,
        ),
        ("waves/1/name", json!("rest"), r#"two waves have the name "rest""#),
        ("realms", json!([]), "no realms"),
    ] {
        let mut values = fleet();
        *path.split('/').fold(&mut values, |it, step| match step.parse::<usize>() {
            Ok(index) => &mut it[index],
            Err(_) => &mut it[step],
        }) = value;
        let error = resources(&values).unwrap_err().to_string();
        assert!(error.split_once(" failed: ").unwrap().1.contains(named), "{path}: {error}");
    }
}
