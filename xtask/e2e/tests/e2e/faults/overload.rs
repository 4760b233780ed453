//! 429 with `Retry-After`. Times are lower bounds, which no slow machine can break.

use std::time::Duration;

use crate::prelude::*;

for_both!(it_pauses_for_as_long_as_it_is_told, a_start_waits_and_a_paged_list_goes_on_from_its_page);

fn it_pauses_for_as_long_as_it_is_told(variant: Variant) {
    let lab = Lab::shared();
    let operator = lab.start(variant, "--concurrency 4");
    let names = Vec::from_iter((0..30).map(|n| format!("r{n}")));
    names.iter().for_each(|name| lab.add(variant, name, &version(1), json!({})));
    lab.await_all_applied(30, &version(1));
    operator.settle();

    let before = operator.proxy.requests().len();
    let overload = operator.proxy.inject(|_| true, Fault::RetryAfter(3), usize::MAX);
    names.iter().for_each(|name| lab.edit(name, &version(2)));
    let pause = Duration::from_secs(3);
    let first_pause = eventually("a request after the pause", || {
        let since = operator.proxy.requests().split_off(before);
        since.iter().position(|seen| seen.at >= since[0].at + pause).ok_or_else(String::new)
    });
    // The workers, the events and the two watches may each have had one on its way.
    assert!(first_pause <= 7, "{first_pause} requests");
    overload.remove();
    lab.await_all_applied(30, &version(2));
}

fn a_start_waits_and_a_paged_list_goes_on_from_its_page(variant: Variant) {
    let lab = Lab::shared();
    (0..12).for_each(|n| lab.add(variant, &format!("r{n}"), &version(1), json!({})));
    let proxy = lab.proxy();
    let is_later_page = |seen: &Seen| seen.path.ends_with("/tcaplus") && seen.query.contains("continue=");
    let faults = [
        proxy.inject(|_| true, Fault::RetryAfter(2), 1),
        proxy.inject(|seen| seen.path.ends_with("/selfsubjectaccessreviews"), Fault::RetryAfter(1), 1),
        proxy.inject(is_later_page, Fault::RetryAfter(1), 1),
        proxy.inject(is_later_page, Fault::Status(500), 1),
    ];
    let operator = lab.spawn_behind(proxy, variant, &format!("-n {}", lab.namespace)).ready();
    lab.await_all_applied(12, &version(1));

    let requests = operator.proxy.requests();
    assert_eq!(faults.map(|fault| fault.hits()), [1; 4]);
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(2));
    let lists =
        requests.iter().filter(|seen| seen.path.ends_with("/tcaplus") && seen.query.contains("limit=8"));
    assert_eq!(lists.filter(|seen| !is_later_page(seen)).count(), 1);
}

#[test]
fn a_long_pause_costs_neither_the_lease_nor_a_clean_stop() {
    let (lab, operator) = running(External, "--leader-elect --lease-duration 12s");
    let is_renewal = |seen: &Seen| seen.is_write() && seen.path.contains("/leases/");
    operator.proxy.inject(is_renewal, Fault::RetryAfter(200), 1);
    // Two reconciles are under way: one is told to wait, and the other then has a write to make.
    let read = operator.proxy.inject(|seen| seen.path.ends_with("/configmaps/slow"), Fault::HoldReply, 1);
    lab.add(External, "slow", &version(1), json!({}));
    until("the read", || read.hits() == 1);
    operator.proxy.inject(is_status_write, Fault::RetryAfter(200), 1);
    lab.edit("t", &version(2));
    until("the pause", || operator.log_text().contains("\"seconds\":200"));
    read.release();

    let renewals =
        || operator.proxy.requests().iter().filter(|it| is_renewal(it) && it.status == Some(200)).count();
    let goal = renewals() + 2;
    until("renewals to go on", || renewals() >= goal);
    operator.stop();
    let _next = operator.twin().ready();
    lab.await_verdict("t", &version(2), Accepted);
    lab.await_reason("slow", Accepted);
}
