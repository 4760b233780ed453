use crate::prelude::*;

for_both!(
    a_failed_request_is_retried_with_no_event_to_prompt_it,
    an_edit_during_a_reconcile_gets_a_reconcile_of_its_own
);

fn a_failed_request_is_retried_with_no_event_to_prompt_it(variant: Variant) {
    let (lab, operator) = running(variant, "--request-timeout 3s");
    let faults = [
        Fault::Status(429),
        Fault::Status(500),
        Fault::Status(409),
        Fault::Cut,
        Fault::LoseReply,
        Fault::Hang,
    ];
    for (n, fault) in faults.into_iter().enumerate() {
        let times = if fault == Fault::Hang { 1 } else { 2 };
        let on_config_map = operator.proxy.inject(|seen| seen.path.ends_with("/configmaps/t"), fault, times);
        let on_status = operator.proxy.inject(is_status_write, fault, 1);
        lab.submit("t", &version(n + 2), Accepted);
        assert_eq!((on_config_map.hits(), on_status.hits()), (times, 1), "{fault:?}");
        assert_eq!(lab.get(ConfigMap, "t")["data"], json!(version(n + 2)));
        operator.settle();
    }
    assert!(operator.causes("t").contains(&"a retry".into()));
}

fn an_edit_during_a_reconcile_gets_a_reconcile_of_its_own(variant: Variant) {
    let (lab, operator) = running(variant, "");
    operator.settle();
    let held = operator.proxy.inject(is_status_write, Fault::HoldReply, 1);
    lab.submit("t", &version(2), Accepted);
    lab.edit("t", &version(3));

    // Meanwhile the stuck resource holds up no other, and gets no second worker.
    lab.add(variant, "other", &version(1), json!({}));
    lab.await_reason("other", Accepted);
    assert_eq!(lab.status("t").applied_digest, Some(digest(&version(2))));
    held.release();
    lab.await_verdict("t", &version(3), Accepted);
}

/// The files are reverted before the event of the operator's own status write has come.
#[test]
fn a_reconcile_knows_of_the_write_before_it_without_the_watch() {
    let (lab, operator) = running(External, "");
    operator.settle();
    let deaf = operator.hold_resource_watch();

    lab.submit("t", &version(2), Accepted);
    let held = lab.submit("t", &version(1), ApprovalRequired);
    deaf.release();
    operator.settle();
    assert_eq!(lab.status("t"), held);
}

#[test]
fn a_config_map_that_is_deleted_and_created_again_is_judged_by_its_content() {
    let (lab, operator) = running(External, "");
    operator.proxy.set_offline(true);
    lab.delete(ConfigMap, "t");
    lab.set_config_map("t", &version(2));
    operator.proxy.set_offline(false);
    lab.await_verdict("t", &version(2), Accepted);
}

#[test]
fn an_edit_is_served_ahead_of_a_resync() {
    let lab = Lab::shared();
    (10..50).for_each(|n| lab.add(External, &format!("r{n}"), &version(1), json!({})));
    let first = lab.start(External, "--concurrency 1");
    lab.await_all_applied(40, &version(1));
    first.stop();

    let proxy = lab.proxy();
    let busy = proxy.inject(|seen| seen.path.ends_with("/configmaps/r10"), Fault::Hold, 1);
    let operator =
        lab.spawn_behind(proxy, External, &format!("-n {} --concurrency 1", lab.namespace)).ready();
    until("the resync to start", || busy.hits() == 1);
    lab.edit("r49", &version(2));
    lab.add(External, "r50", &version(1), json!({}));
    until("the new resource to be queued", || operator.metric("tcaplus_queue_depth") == 40.0);
    busy.release();

    lab.await_verdict("r49", &version(2), Accepted);
    operator.settle();
    let log = operator.log_text();
    assert!(log.find("/r50").max(log.find("/r49")) < log.find("/r48"), "{log}");
}
