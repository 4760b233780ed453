//! etcd is restored from an older copy, behind a balancer that holds connections meanwhile.

use tcaplus_simulator::Simulator;
use tcaplus_testkit::Backup;

use crate::prelude::*;

fn latest_version(lab: &Lab) -> u64 {
    let list = lab.bed.admin.must("GET", &format!("{}?limit=1", Tcaplus.collection(&lab.namespace)), None);
    list["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
}

/// Writes that neither operator watches.
fn advance_to(lab: &Lab, version: u64) {
    while latest_version(lab) < version {
        lab.create(Secret, &format!("filler-{}", fastrand::u64(..)), json!({}));
    }
}

/// The operators see no request fail. They are let through again after `meanwhile`.
fn restore(lab: &Lab, operators: &[Operator], backup: &Backup, meanwhile: impl FnOnce()) {
    let held = Vec::from_iter(operators.iter().map(|it| it.proxy.inject(|_| true, Fault::Hold, usize::MAX)));
    lab.bed.cluster.restore_etcd(backup).unwrap();
    until("the CRD to be served", || {
        lab.bed.admin.call("GET", &Tcaplus.collection(&lab.namespace), None).is_ok()
    });
    meanwhile();
    held.iter().for_each(|held| held.release());
}

fn edit_both(lab: &Lab, count: usize) {
    Variant::BOTH.iter().for_each(|variant| lab.edit(variant.folder(), &version(count)));
}

#[test]
fn an_edit_after_a_restore_is_seen_whether_or_not_the_versions_have_caught_up() {
    let lab = Lab::on(Bed::start(&[]));
    let start = || Variant::BOTH.map(|variant| lab.spawn(variant, "--watch-timeout 290s").ready());
    let operators = start();
    Variant::BOTH.iter().for_each(|variant| lab.add(*variant, variant.folder(), &version(1), json!({})));
    lab.await_all_applied(2, &version(1));
    let backup = lab.bed.cluster.back_up_etcd().unwrap();
    advance_to(&lab, latest_version(&lab) + 200);

    for (count, catches_up) in [(3, false), (4, true)] {
        edit_both(&lab, 2 * count);
        Variant::BOTH
            .iter()
            .for_each(|it| lab.add(*it, &format!("lost-{}", it.folder()), &version(2 * count), json!({})));
        lab.await_all_applied(4, &version(2 * count));
        let reached = latest_version(&lab);
        restore(&lab, &operators, &backup, || {
            assert_eq!(lab.status("owned").applied_digest, Some(digest(&version(1))));
            edit_both(&lab, count);
            advance_to(&lab, if catches_up { reached + 10 } else { 0 });
            assert_eq!(latest_version(&lab) > reached, catches_up);
        });
        lab.await_all_applied(2, &version(count));
        for operator in &operators {
            until("it to forget the lost resource", || operator.metric("tcaplus_resources") == 1.0);
        }
        advance_to(&lab, latest_version(&lab) + 100);
    }
    operators.iter().for_each(|operator| assert_has!(operator.log_text(), "etcd restore"));

    // Operators that have seen no event since their list.
    operators.iter().for_each(Operator::stop);
    let operators = start();
    operators.iter().for_each(Operator::await_idle);
    restore(&lab, &operators, &backup, || edit_both(&lab, 2));
    lab.await_all_applied(2, &version(2));
}

#[test]
fn a_restore_harms_no_table_of_a_held_suspended_or_deleted_resource() {
    let (lab, cloud) = (Lab::on(Bed::start(&["tencent-cloud"])), Simulator::start());
    lab.add_credentials();
    let operators = [lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()))];
    let files = |name: &str, count| file(table(name, &fields(count)));
    let mut recycling = target("1");
    recycling["deletionPolicy"] = "Recycle".into();
    for name in ["altered", "held", "suspended", "unmapped", "deleted"] {
        lab.add(External, name, &files(name, 1), json!({ "target": recycling }));
        lab.await_reason(name, Applied);
    }
    let plan = lab.submit("held", &files("held", 0), ApprovalRequired).plan;
    lab.patch_spec("suspended", json!({ "suspend": true }));
    lab.submit("suspended", &files("suspended", 2), Suspended);
    let backup = lab.bed.cluster.back_up_etcd().unwrap();

    advance_to(&lab, latest_version(&lab) + 200);
    lab.submit("altered", &files("altered", 2), Applied);
    lab.retire("deleted");
    lab.await_gone(Tcaplus, "deleted");
    let changes = || cloud.calls().iter().filter(|call| call.changes_tables()).count();
    let before = changes();
    restore(&lab, &operators, &backup, || lab.delete(ConfigMap, "unmapped"));

    // The database is now ahead of what the cluster remembers, and the copy of the record says how.
    lab.await_verdict("altered", &files("altered", 1), ApprovalRequired);
    lab.await_reason("deleted", Applied);
    lab.await_reason("unmapped", ConfigMapNotFound);
    lab.delete(Tcaplus, "deleted");
    lab.await_gone(Tcaplus, "deleted");
    operators[0].settle();
    assert_eq!((lab.status("held").plan, ready(&lab.status("suspended")).0), (plan, "Suspended"));
    assert_eq!((changes() - before, cloud.counts("1", "deleted").recoveries.received), (1, 1));
    assert_eq!((cloud.tables("1").len(), cloud.erased("1").len()), (5, 0));
    lab.submit("altered", &files("altered", 2), Applied);
}
