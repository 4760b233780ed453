//! A target can be corrected until it has a table.

use super::*;

#[track_caller]
fn assert_fixed(rig: &Rig) {
    for change in [
        json!({ "region": "eu-frankfurt" }),
        json!({ "clusterId": "9" }),
        json!({ "tableGroupId": "2" }),
        json!(null),
    ] {
        let patch = json!({ "spec": { "target": change } });
        let refused =
            rig.lab.bed.admin.call("PATCH", &rig.lab.path(Tcaplus, "t"), Some(&patch)).unwrap_err().1;
        assert_has!(refused, "cannot be", "has a table");
    }
}

#[test]
fn a_mistyped_target_can_be_taken_back_or_corrected_until_its_first_table_is_on_its_way() {
    let rig = Rig::new(External, "");
    rig.lab.add(External, "t", &version(1), json!({}));
    rig.lab.await_reason("t", Accepted);
    let mistyped = || {
        rig.lab.patch_spec("t", spec(json!({ "clusterId": "9" })));
        rig.lab.await_reason("t", CloudRejected);
    };
    mistyped();
    rig.lab.patch_spec("t", json!({ "target": null }));
    rig.lab.await_verdict("t", &version(1), Accepted);

    mistyped();
    let plan = |cluster: &str| {
        let mut spec = spec(json!({ "clusterId": cluster }));
        spec["configMapRef"] = json!({ "name": "t" });
        let resource = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec });
        let manifest = format!("{resource}\n---\n{}", rig.lab.get(ConfigMap, "t"));
        String::from_utf8(rig.lab.plugin("plan t -", &manifest).stdout).unwrap()
    };
    assert_has!(plan(tcaplus_simulator::CLUSTER_ID), "target-added");
    rig.cloud.hold_tasks();
    rig.lab.patch_spec("t", spec(json!({})));
    rig.lab.await_reason("t", Applying);
    assert_fixed(&rig);
    rig.cloud.release_tasks();
    rig.lab.await_reason("t", Applied);
    assert_fixed(&rig);
    assert_has!(plan("9"), "target-changed");
}

#[test]
fn a_realm_that_named_anothers_group_moves_on_and_takes_nothing_of_that_group_along() {
    let rig = Rig::applied(External, "", json!({}));
    let (tables, files) = (rig.fields("player"), rig.cloud.files());
    rig.add("copy", &version(2), json!({}));
    rig.lab.await_reason("copy", TableConflict);
    rig.lab.patch_spec("copy", json!({ "target": null }));
    assert!(rig.lab.await_reason("copy", Accepted).other_tables.is_empty());

    rig.lab.patch_spec("copy", spec(json!({})));
    rig.lab.await_reason("copy", TableConflict);
    rig.lab.patch_spec("copy", json!({ "target": { "tableGroupId": "777", "tableGroupName": "copy" } }));
    rig.lab.await_verdict("copy", &version(2), Applied);
    assert_eq!((rig.cloud.tables("777").len(), rig.fields("player")), (1, tables));
    assert!(files.iter().all(|file| rig.cloud.files().iter().any(|it| it.id == file.id)));
}
