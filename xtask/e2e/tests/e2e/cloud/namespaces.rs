//! An operator with a Role in each of its namespaces, when one of them is deleted.

use super::*;
use crate::manual;

#[test]
fn the_others_stay_served_and_the_log_says_how_to_end_the_deletion() {
    let (bed, cloud) = (Bed::start(&["tencent-cloud"]), Simulator::start());
    let [doomed, kept] = ["a", "b"].map(|name| Lab::named(bed.clone(), name));
    let grant = |lab: &Lab| {
        lab.kubectl("create rolebinding operator --clusterrole=external-operator --serviceaccount=external-operator-system:external-operator")
    };
    let may_watch = |lab: &Lab| {
        let ask =
            "auth can-i watch tcaplus --as=system:serviceaccount:external-operator-system:external-operator";
        lab.try_kubectl(ask, "").status.success()
    };
    kept.kubectl("delete clusterrolebinding external-operator");
    [&doomed, &kept].into_iter().for_each(|lab| drop(grant(lab)));
    until("the rights", || may_watch(&doomed) && may_watch(&kept));
    let operator = kept.spawn(External, &format!("-n a,b --tencent-endpoint {}", cloud.endpoint())).ready();
    doomed.add_credentials();
    doomed.add(External, "t", &version(1), spec(recycle()));
    doomed.await_reason("t", Applied);

    // The namespace controller deletes in no fixed order, and this is the worse one.
    doomed.kubectl("delete rolebinding operator");
    until("the rights to go", || !may_watch(&doomed));
    doomed.kubectl("delete namespace a --wait=false");
    until("the way out", || operator.log_text().contains("finalizers"));

    operator.stop();
    let operator = operator.twin().ready();
    kept.add(External, "t", &version(1), json!({}));
    kept.await_reason("t", Accepted);
    let way_out = eventually("the command", || {
        let log = operator.log_text();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines
            .find_map(|line| Some(line["message"].as_str()?.split_once("as they are: ")?.1.to_owned()))
            .ok_or(log.clone())
    });
    manual::run(&kept, &format!("{way_out}\nkubectl wait --for=delete namespace/a --timeout=180s"));
    assert_eq!(cloud.tables(GROUP).len(), 1);

    let back = Lab::named(bed, "a");
    grant(&back);
    back.add(External, "t", &version(1), json!({}));
    back.await_reason("t", Accepted);
}
