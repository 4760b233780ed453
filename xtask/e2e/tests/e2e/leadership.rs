use crate::prelude::*;

/// Long enough that a loaded machine does not cost a leader its lease.
pub const ELECT: &str = "--leader-elect --lease-duration 6s";

for_both!(a_standby_is_ready_and_idle_and_takes_over_from_a_clean_stop);

fn lease_path(operator: &Operator) -> String {
    operator.proxy.requests().into_iter().find(|seen| seen.path.contains("/leases/")).unwrap().path
}

fn a_standby_is_ready_and_idle_and_takes_over_from_a_clean_stop(variant: Variant) {
    // No test would outwait this lease, so only a handover can pass.
    let (lab, leader) = running(variant, "--leader-elect --lease-duration 10m");
    let standby = leader.twin().ready();
    lab.submit("t", &version(2), Accepted);
    assert!(leader.leads() && !standby.leads());
    assert!(!standby.proxy.requests().iter().any(Seen::is_watch));

    leader.stop();
    lab.submit("t", &version(3), Accepted);
    assert_eq!(lab.bed.admin.must("GET", &lease_path(&standby), None)["spec"]["leaseTransitions"], 1);
}

#[test]
fn a_lease_that_someone_keeps_labelling_is_still_taken_from_a_dead_leader() {
    let (lab, leader) = running(External, ELECT);
    let standby = leader.twin().ready();
    leader.process.signal(Signal::Kill).unwrap();
    let mut touches = 0..;
    until("the standby to lead", || {
        let label = json!({ "metadata": { "labels": { "backed-up": touches.next().unwrap().to_string() } } });
        lab.bed.admin.must("PATCH", &lease_path(&leader), Some(&label));
        standby.leads()
    });
}

#[test]
fn of_candidates_that_race_for_a_free_lease_one_wins() {
    let (lab, first) = running(External, ELECT);
    first.stop();
    let flags = format!("-n {} {ELECT}", lab.namespace);
    let candidates = [(); 3].map(|()| {
        let proxy = lab.proxy();
        let claim =
            proxy.inject(|seen| seen.is_write() && seen.path.contains("/leases/"), Fault::Hold, usize::MAX);
        (lab.spawn_behind(proxy, External, &flags), claim)
    });
    until("all to claim it", || candidates.iter().all(|(_, claim)| claim.hits() > 0));
    candidates.iter().for_each(|(_, claim)| claim.release());

    lab.submit("t", &version(2), Accepted);
    assert_eq!(candidates.iter().filter(|(candidate, _)| candidate.leads()).count(), 1);
    assert_eq!(lab.bed.admin.must("GET", &lease_path(&first), None)["spec"]["leaseTransitions"], 1);
}

#[test]
fn a_leader_that_cannot_renew_exits_and_the_two_operators_do_not_contend() {
    let (lab, leader) = running(External, ELECT);
    let (standby, owned) = (leader.twin().ready(), lab.start(Owned, ELECT));
    until("the other operator to lead too", || owned.leads());
    assert_ne!(lease_path(&owned).rsplit('/').next(), lease_path(&leader).rsplit('/').next());

    leader.proxy.inject(|seen| seen.path.contains("/leases/"), Fault::Hang, usize::MAX);
    until("the standby to lead", || standby.leads());
    let written = leader.writes();
    lab.submit("t", &version(2), Accepted);
    assert_eq!((leader.exit().code(), leader.writes()), (Some(1), written));
    assert_has!(leader.log_text(), "lost the lease");
}
