use crate::prelude::*;

for_both!(
    a_silent_watch_is_noticed_and_resumed,
    changes_in_an_expired_gap_are_caught_up,
    changes_in_the_middle_of_a_paged_relist_are_not_lost,
    a_watch_that_keeps_failing_or_ending_does_not_spin,
    a_broken_config_map_watch_does_not_pause_the_other,
    a_watch_resumes_after_an_outage,
    a_watch_resumes_behind_a_proxy_that_holds_its_headers,
);

fn is_config_map_watch(seen: &Seen) -> bool {
    seen.is_watch() && seen.path.ends_with("/configmaps")
}

fn a_silent_watch_is_noticed_and_resumed(variant: Variant) {
    let (lab, operator) = running(variant, "--watch-timeout 2s --request-timeout 3s");
    operator.settle();
    operator.proxy.stall();
    lab.submit("t", &version(2), Accepted);
    let stalls = |watch| {
        operator.metric(&format!("tcaplus_watch_restarts_total{{watch=\"{watch}\",cause=\"stalled\"}}"))
    };
    until("the metric to show it", || stalls("resources") + stalls("configmaps") > 0.0);
}

fn changes_in_an_expired_gap_are_caught_up(variant: Variant) {
    for gone in [Fault::GoneInStream, Fault::Status(410)] {
        let (lab, operator) = running(variant, "");
        for name in ["unmapped", "repointed", "deleted", "untouched"] {
            lab.add(variant, name, &version(1), json!({}));
        }
        operator.settle();
        let untouched = lab.get(Tcaplus, "untouched");

        // Two refusals and no more, so that it is the 410 that makes the operator relist.
        let mut gates = Vec::new();
        for kind in ["/tcaplus", "/configmaps"] {
            let watch = move |seen: &Seen| seen.is_watch() && seen.path.ends_with(kind);
            operator.proxy.inject(watch, Fault::Status(429), 1);
            operator.proxy.inject(watch, gone, 1);
            gates.push(operator.proxy.inject(
                move |seen| seen.path.ends_with(kind) && seen.method == "GET" && !seen.is_watch(),
                Fault::Hold,
                1,
            ));
        }
        operator.proxy.cut();
        until("both lists", || gates.iter().all(|gate| gate.hits() == 1));

        lab.edit("t", &version(2));
        lab.delete(ConfigMap, "unmapped");
        lab.delete(Tcaplus, "deleted");
        lab.add(variant, "created", &version(1), json!({}));
        lab.set_config_map("new", &version(3));
        let field = if variant == Owned { "configMapTemplate" } else { "configMapRef" };
        lab.patch_spec("repointed", json!({ field: { "name": "new" } }));
        gates.iter().for_each(|gate| gate.release());

        lab.await_verdict("t", &version(2), Accepted);
        lab.await_reason("created", Accepted);
        if variant == Owned {
            lab.await_config_map("unmapped", |_| true);
            lab.await_reason("repointed", ConfigMapConflict);
        } else {
            lab.await_reason("unmapped", ConfigMapNotFound);
            lab.await_verdict("repointed", &version(3), Accepted);
        }
        operator.settle();
        assert_eq!(lab.get(Tcaplus, "untouched"), untouched);
        assert_eq!(operator.metric("tcaplus_resources"), lab.list(Tcaplus).len() as f64);
        assert_eq!(
            operator.metric("tcaplus_watch_restarts_total{watch=\"configmaps\",cause=\"expired\"}"),
            1.0
        );
    }
}

fn changes_in_the_middle_of_a_paged_relist_are_not_lost(variant: Variant) {
    let (lab, operator) = running(variant, "");
    (10..40).for_each(|n| lab.add(variant, &format!("r{n}"), &version(1), json!({})));
    lab.await_all_applied(31, &version(1));
    operator.settle();

    let is_list = |seen: &Seen| seen.path.ends_with("/tcaplus") && seen.query.contains("continue=");
    operator.proxy.inject(|seen| seen.is_watch() && seen.path.ends_with("/tcaplus"), Fault::GoneInStream, 1);
    // The first attempt dies half-way, and the second waits there.
    operator.proxy.inject(is_list, Fault::Status(410), 1);
    let second_page = operator.proxy.inject(is_list, Fault::Hold, 1);
    operator.proxy.cut();
    until("the second page", || second_page.hits() == 1);

    for name in ["r10", "r39"] {
        lab.edit(name, &version(2));
    }
    for name in ["r11", "r38"] {
        lab.delete(Tcaplus, name);
    }
    lab.add(variant, "a-first", &version(2), json!({}));
    lab.add(variant, "z-last", &version(2), json!({}));
    second_page.release();

    lab.await_all_applied(4, &version(2));
    operator.settle();
    assert_eq!(operator.metric("tcaplus_resources"), lab.list(Tcaplus).len() as f64);
}

fn a_watch_that_keeps_failing_or_ending_does_not_spin(variant: Variant) {
    for fault in [Fault::EmptyStream, Fault::GoneInStream, Fault::Status(500)] {
        let (lab, operator) = running(variant, "");
        operator.settle();
        let faulty = operator.proxy.inject(is_config_map_watch, fault, 4);
        let before = operator.proxy.requests().len();
        operator.proxy.cut();
        until("four attempts", || faulty.hits() == 4);

        // A lower bound, which no slow machine can break.
        let attempts: Vec<Seen> =
            operator.proxy.requests().split_off(before).into_iter().filter(is_config_map_watch).collect();
        assert!((attempts[3].at - attempts[0].at).as_millis() > 500, "{fault:?}");
        operator.settle();
        lab.submit("t", &version(2), Accepted);
    }
}

fn a_broken_config_map_watch_does_not_pause_the_other(variant: Variant) {
    let (lab, operator) = running(variant, "");
    operator.settle();
    let broken = operator.proxy.inject(is_config_map_watch, Fault::Hang, usize::MAX);
    operator.proxy.cut();
    until("the watch to hang", || broken.hits() > 0);
    lab.add(variant, "new", &version(1), json!({}));
    lab.await_reason("new", Accepted);
    assert_eq!(operator.metric("tcaplus_watch_up{watch=\"configmaps\"}"), 0.0);
}

/// Nothing was listed again, and no resource was resynced, since that many requests.
#[track_caller]
fn assert_resumed(operator: &Operator, requests: usize, resyncs: usize) {
    let since = operator.proxy.requests().split_off(requests);
    assert!(!since.iter().any(|seen| seen.query.contains("limit=8")), "{since:?}");
    assert_eq!(count_resyncs(operator), resyncs);
}

fn count_resyncs(operator: &Operator) -> usize {
    operator.causes("t").iter().filter(|cause| *cause == "a resync").count()
}

fn a_watch_resumes_after_an_outage(variant: Variant) {
    let (lab, operator) = running(variant, "");
    for (n, fault) in [Fault::Cut, Fault::Status(503)].into_iter().enumerate() {
        operator.settle();
        let (requests, resyncs) = (operator.proxy.requests().len(), count_resyncs(&operator));
        let outages = ["/tcaplus", "/configmaps"]
            .map(|kind| operator.proxy.inject(move |seen| seen.path.ends_with(kind), fault, 4));
        operator.proxy.cut();
        lab.submit("t", &version(n + 2), Accepted);
        operator.settle();
        assert_eq!(outages.map(|outage| outage.hits()), [4, 4]);
        assert_resumed(&operator, requests, resyncs);
    }
}

fn a_watch_resumes_behind_a_proxy_that_holds_its_headers(variant: Variant) {
    let (lab, operator) = running(variant, "--watch-timeout 4s --request-timeout 2s");
    operator.settle();
    let (requests, resyncs) = (operator.proxy.requests().len(), count_resyncs(&operator));
    let held = operator.proxy.inject(Seen::is_watch, Fault::HoldHeaders, usize::MAX);
    until("three quiet watches of each kind", || held.hits() >= 8);
    lab.submit("t", &version(2), Accepted);
    assert_resumed(&operator, requests, resyncs);
    assert!(!operator.log_text().contains("no answer within 2s"), "{}", operator.log_text());
}

#[test]
fn a_list_that_hangs_is_given_up_and_tried_again() {
    let (lab, operator) = running(External, "--request-timeout 3s");
    operator.settle();
    operator.proxy.inject(is_config_map_watch, Fault::GoneInStream, 1);
    let hung =
        operator.proxy.inject(|seen| seen.path.ends_with("/configmaps") && !seen.is_watch(), Fault::Hang, 1);
    operator.proxy.cut();
    lab.submit("t", &version(2), Accepted);
    assert_eq!(hung.hits(), 1);
}
