//! A newer operator under an older CRD, which would drop fields of status.

use tcaplus_simulator::Simulator;

use crate::prelude::*;

const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tcaplus.example.blazehu.com";

/// Gives the CRD a table's field `owned`, which 0.1 lacks, or takes it away.
fn set_owned_field(lab: &Lab, present: bool) {
    let path =
        "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/tables/items/properties/owned";
    let operation =
        json!({ "op": if present { "add" } else { "remove" }, "path": path, "value": { "type": "boolean" } });
    lab.bed.admin.must("PATCH", CRD, Some(&json!([operation])));
    let probe = json!({ "status": { "tables": [{ "name": "p", "type": "GENERIC", "primaryKey": [], "owned": true }] } });
    until("the CRD to take effect", || {
        let stored = lab.bed.admin.call(
            "PATCH",
            &format!("{}/status?dryRun=All", lab.path(Tcaplus, "old")),
            Some(&probe),
        );
        stored.is_ok_and(|stored| stored["status"]["tables"][0]["owned"].is_boolean() == present)
    });
}

#[test]
fn it_says_to_apply_the_crd_and_acts_on_no_record_that_was_not_stored() {
    let (lab, cloud) = (Lab::on(Bed::start(&["tencent-cloud"])), Simulator::start());
    lab.add_credentials();
    let operator = lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let files = |name: &str, count| file(table(name, &fields(count)));
    let mut recycling = target("1");
    recycling["deletionPolicy"] = "Recycle".into();
    for name in ["old", "deleted"] {
        lab.add(External, name, &files(name, 1), json!({ "target": recycling }));
        lab.await_status(name, |status| ready(status).0 == "Applied" && !status.leftover_files);
        // After an edit, only its reason shows that a status of 0.1 owns its tables.
        lab.patch_spec(name, json!({ "checksum": "edited" }));
        lab.await_reason(name, Applied);
    }
    operator.stop();
    set_owned_field(&lab, false);
    let (operator, writes) = (operator.twin().ready(), cloud.writes().len());

    lab.add(External, "new", &files("new", 1), json!({ "target": recycling }));
    lab.edit("old", &files("old", 2));
    lab.delete(Tcaplus, "deleted");
    let new = lab.await_reason("new", CrdOutdated);
    assert_has!(ready(&new).1, "status.tables.owned", "external-operator crd | kubectl apply -f -");
    for name in ["old", "deleted"] {
        until("the stall", || {
            lab.status(name).condition("Stalled").is_some_and(|it| it.reason == "CrdOutdated")
        });
    }
    for name in ["new", "old", "deleted"] {
        let tells = |event: &Value| event["reason"] == "CrdOutdated" && event["regarding"]["name"] == name;
        until("an event", || lab.list(Event).iter().any(tells));
    }
    operator.stop();
    let operator = operator.twin().ready();
    operator.await_idle();
    assert_eq!((lab.status("new"), cloud.writes().len()), (new, writes));

    set_owned_field(&lab, true);
    lab.await_reason("new", Applied);
    assert_eq!(lab.await_verdict("old", &files("old", 2), Applied).condition("Stalled"), None);
    lab.await_gone(Tcaplus, "deleted");
    assert_eq!(Vec::from_iter(cloud.recycled("1").into_iter().map(|table| table.name)), ["deleted"]);
}
