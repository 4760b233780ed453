//! A resync of many resources lists their ConfigMaps' metadata, and reads only those that have changed.

use std::collections::BTreeSet;

use crate::prelude::*;

for_both!(
    a_restart_reads_only_what_changed_while_it_was_down,
    a_list_that_fails_or_would_be_mostly_of_strangers_gives_way_to_reads,
);

const MANY: usize = 16;

/// `r0` and so on, all at rest, and their operator, stopped.
fn stopped_with_many(variant: Variant) -> (Lab, Operator) {
    let lab = Lab::shared();
    let operator = lab.start(variant, "");
    (0..MANY).for_each(|n| lab.add(variant, &format!("r{n}"), &version(1), json!({})));
    (0..MANY).for_each(|n| drop(lab.await_verdict(&format!("r{n}"), &version(1), Accepted)));
    operator.stop();
    (lab, operator)
}

fn await_all_counted(operator: &Operator, count: usize) {
    until("the resync", || operator.metric("tcaplus_resources") == count as f64);
    operator.await_idle();
}

fn read_config_maps(operator: &Operator) -> BTreeSet<String> {
    let reads = operator.proxy.requests().into_iter().filter(|seen| !seen.is_write());
    reads.filter_map(|seen| Some(seen.path.split_once("/configmaps/")?.1.to_owned())).collect()
}

fn a_restart_reads_only_what_changed_while_it_was_down(variant: Variant) {
    let (lab, first) = stopped_with_many(variant);
    let second = first.twin().ready();
    await_all_counted(&second, MANY);
    assert_eq!((read_config_maps(&second), second.writes()), ([].into(), vec![]));
    second.stop();

    lab.set_config_map("r0", &version(2));
    lab.delete(ConfigMap, "r1");
    lab.delete(ConfigMap, "r2");
    lab.set_config_map("r2", &version(2));
    lab.patch(Tcaplus, "r3/status", json!({ "status": { "tableCount": 7 } }));
    lab.patch_spec("r4", json!({ "checksum": "sha256:0" }));
    let third = second.twin().ready();
    if variant == Owned {
        for name in ["r0", "r1"] {
            until("the repair", || {
                lab.find(ConfigMap, name).is_some_and(|it| it["data"] == json!(version(1)))
            });
        }
        lab.await_reason("r2", ConfigMapConflict);
    } else {
        lab.await_verdict("r0", &version(2), Accepted);
        lab.await_reason("r1", ConfigMapNotFound);
        lab.await_verdict("r2", &version(2), Accepted);
    }
    lab.await_status("r3", |status| status.table_count == Some(1));
    lab.await_reason("r4", ChecksumMismatch);
    await_all_counted(&third, MANY);
    assert_eq!(read_config_maps(&third), (0..5).map(|n| format!("r{n}")).collect());

    lab.edit("r9", &version(2));
    lab.await_verdict("r9", &version(2), Accepted);
}

fn a_list_that_fails_or_would_be_mostly_of_strangers_gives_way_to_reads(variant: Variant) {
    let (lab, first) = stopped_with_many(variant);
    first.proxy.inject(is_page, Fault::Status(500), usize::MAX);
    let second = lab.spawn_behind(first.proxy.clone(), variant, &format!("-n {}", lab.namespace)).ready();
    await_all_counted(&second, MANY);
    assert_eq!(second.causes("r0"), ["a resync"]);
    second.stop();

    (0..4 * MANY).for_each(|n| lab.set_config_map(&format!("stranger{n}"), &version(1)));
    let third = first.twin().ready();
    await_all_counted(&third, MANY);
    assert_eq!(read_config_maps(&third).len(), MANY);
    assert!(!third.proxy.requests().iter().any(is_page));
}

fn is_page(seen: &Seen) -> bool {
    seen.path.ends_with("/configmaps")
        && seen.query.contains("limit=8")
        && !seen.query.contains("labelSelector")
}

#[test]
fn a_resource_with_a_target_is_resynced_once_beside_those_that_are_listed() {
    let (lab, cloud) = (stopped_with_many(External).0, tcaplus_simulator::Simulator::start());
    let flags = format!("-n {} --tencent-endpoint {}", lab.namespace, cloud.endpoint());
    let first = lab.spawn(External, &flags).ready();
    lab.add_credentials();
    lab.add(External, "a", &version(1), json!({ "target": target("1") }));
    lab.await_status("a", |status| ready(status).0 == "Applied" && !status.leftover_files);
    first.stop();

    let proxy = lab.proxy();
    let list = proxy.inject(is_page, Fault::Hold, 1);
    let second = lab.spawn_behind(proxy, External, &flags).ready();
    await_all_counted(&second, 1);
    list.release();
    await_all_counted(&second, MANY + 1);
    assert_eq!(second.causes("a"), ["a resync"]);
}

#[test]
fn a_server_that_asks_for_a_pause_is_not_given_a_read_of_every_config_map() {
    let lab = stopped_with_many(External).0;
    let proxy = lab.proxy();
    // The first list of one is for the watch's resourceVersion, and the second counts the ConfigMaps.
    let is_peek = |seen: &Seen| seen.path.ends_with("/configmaps") && seen.query.ends_with("limit=1");
    proxy.inject(is_peek, Fault::Delay(std::time::Duration::ZERO), 1);
    let overload = proxy.inject(is_peek, Fault::RetryAfter(1), 1);
    let operator = lab.spawn_behind(proxy, External, &format!("-n {}", lab.namespace)).ready();
    await_all_counted(&operator, MANY);
    assert_eq!((overload.hits(), read_config_maps(&operator)), (1, [].into()));
}
