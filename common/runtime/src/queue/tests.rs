use super::*;

fn key(name: &str) -> Key {
    Key::new("game", name)
}

fn started(queue: &mut Queue, now: Instant) -> Vec<String> {
    std::iter::from_fn(|| queue.pop(now)).map(|(key, _)| key.name().to_owned()).collect()
}

#[test]
fn a_burst_during_a_reconcile_causes_one_more_reconcile_afterwards() {
    let (mut queue, now) = (Queue::new(4), Instant::now());
    queue.push(&key("a"), Cause::ResourceChanged, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["a"]);
    let later = now + Duration::from_secs(1);
    for at in [now, now, later] {
        queue.push(&key("a"), Cause::ConfigMapChanged, Lane::Local, at);
    }
    assert!(queue.pop(later).is_none());

    queue.finish(&key("a"), Next::Rest, later);
    assert_eq!(queue.pop(later).unwrap().1.asked_at, later);
    queue.finish(&key("a"), Next::Rest, later);
    assert!(queue.pop(later).is_none());
    assert!(queue.slots.is_empty());
}

#[test]
fn a_change_overtakes_a_resync_and_stays_check_drift() {
    let (mut queue, now) = (Queue::new(9), Instant::now());
    for name in ["a", "b", "c"] {
        queue.push(&key(name), Cause::Resync, Lane::Local, now);
    }
    queue.push(&key("c"), Cause::ConfigMapChanged, Lane::Local, now);
    assert_eq!(queue.depth(), 3);

    let (first, ticket) = queue.pop(now).unwrap();
    assert_eq!((first.name(), ticket.cause, ticket.check_drift), ("c", Cause::ConfigMapChanged, true));
    assert_eq!(started(&mut queue, now), ["a", "b"]);
    assert_eq!(queue.depth(), 0);
}

#[test]
fn steady_changes_do_not_starve_a_resync() {
    let (mut queue, now) = (Queue::new(100), Instant::now());
    queue.push(&key("resynced"), Cause::Resync, Lane::Local, now);
    for n in 0..50 {
        queue.push(&key(&n.to_string()), Cause::ResourceChanged, Lane::Local, now);
    }
    assert_eq!(started(&mut queue, now).iter().position(|name| name == "resynced"), Some(7));
}

#[test]
fn the_first_polls_go_ahead_of_changes_and_later_ones_do_not() {
    let (mut queue, mut now) = (Queue::new(1), Instant::now());
    (0..20).for_each(|n| queue.push(&key(&n.to_string()), Cause::ResourceChanged, Lane::Local, now));
    let order = Vec::from_iter((0..6).map(|_| {
        let (key, _) = queue.pop(now).unwrap();
        queue.finish(&key, if key.name() == "0" { Next::Poll } else { Next::Rest }, now);
        now += POLLING.most;
        key.name().to_owned()
    }));
    assert_eq!(order, ["0", "0", "0", "1", "2", "3"]);
}

#[test]
fn a_full_cloud_lane_leaves_the_local_one_free() {
    let (mut queue, now) = (Queue::new(1), Instant::now());
    queue.push(&key("slow"), Cause::ResourceChanged, Lane::Cloud(Account(1)), now);
    queue.push(&key("slower"), Cause::ResourceChanged, Lane::Cloud(Account(1)), now);
    queue.push(&key("slowest"), Cause::ResourceChanged, Lane::Cloud(Account(1)), now);
    assert_eq!(started(&mut queue, now), ["slow", "slower"]);
    queue.push(&key("local"), Cause::ResourceChanged, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["local"]);
}

/// Queues `count` resources of one account, named such as `2-0`.
fn push_account(queue: &mut Queue, account: u64, count: usize, cause: Cause, now: Instant) {
    (0..count)
        .for_each(|n| queue.push(&key(&format!("{account}-{n}")), cause, Lane::Cloud(Account(account)), now));
}

#[test]
fn an_account_that_never_finishes_leaves_another_a_full_share() {
    let (mut queue, now) = (Queue::new(2), Instant::now());
    push_account(&mut queue, 1, 50, Cause::ResourceChanged, now);
    assert_eq!(started(&mut queue, now), ["1-0", "1-1", "1-2", "1-3"]);
    push_account(&mut queue, 2, 50, Cause::ResourceChanged, now);
    assert_eq!(started(&mut queue, now), ["2-0", "2-1"]);
}

#[test]
fn the_last_workers_are_kept_for_accounts_that_have_none() {
    let (mut queue, now) = (Queue::new(2), Instant::now());
    (1..=4).for_each(|account| push_account(&mut queue, account, 50, Cause::ResourceChanged, now));
    assert_eq!(started(&mut queue, now), ["1-0", "2-0", "3-0", "4-0", "1-1", "2-1"]);
    (5..=7).for_each(|account| push_account(&mut queue, account, 50, Cause::ResourceChanged, now));
    assert_eq!(started(&mut queue, now), ["5-0", "6-0"]);

    queue.push(&key("local"), Cause::Resync, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["local"]);
    queue.finish(&key("3-0"), Next::Rest, now);
    assert_eq!(started(&mut queue, now), ["7-0"]);
}

#[test]
fn a_change_goes_ahead_of_other_accounts_resyncs_and_starves_none() {
    let (mut queue, now) = (Queue::new(1), Instant::now());
    (1..=20).for_each(|account| push_account(&mut queue, account, 1, Cause::Resync, now));
    (21..=40).for_each(|account| push_account(&mut queue, account, 1, Cause::ResourceChanged, now));
    let order = Vec::from_iter((0..40).map(|_| {
        let (key, _) = queue.pop(now).unwrap();
        queue.finish(&key, Next::Rest, now);
        key.name().to_owned()
    }));
    assert_eq!((order[0].as_str(), order[7].as_str()), ("21-0", "1-0"));
    assert!(queue.lines.is_empty());
}

#[test]
fn failures_back_off_per_resource_until_a_change() {
    let (mut queue, mut now) = (Queue::new(1), Instant::now());
    queue.push(&key("a"), Cause::ResourceChanged, Lane::Local, now);
    let mut delays = Vec::new();
    for _ in 0..40 {
        assert_eq!(started(&mut queue, now), ["a"]);
        queue.finish(&key("a"), Next::AfterError, now);
        assert!(queue.pop(now).is_none());
        let due = queue.next_retry().unwrap();
        delays.push(due - std::mem::replace(&mut now, due));
    }
    assert!(delays[..9].is_sorted() && delays[0] <= AFTER_ERROR.first, "{delays:?}");
    assert!((AFTER_ERROR.most / 2..=AFTER_ERROR.most).contains(&delays[39]));

    now -= Duration::from_secs(1);
    queue.push(&key("a"), Cause::ConfigMapChanged, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["a"]);
    queue.finish(&key("a"), Next::AfterError, now);
    assert!(queue.next_retry().unwrap() - now <= AFTER_ERROR.first);
}

#[test]
fn a_forgotten_resource_leaves_nothing_behind() {
    let (mut queue, now) = (Queue::new(1), Instant::now());
    queue.push(&key("retrying"), Cause::Resync, Lane::Local, now);
    queue.push(&key("waiting"), Cause::Resync, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["retrying"]);
    queue.finish(&key("retrying"), Next::Poll, now);

    queue.forget(&key("retrying"));
    queue.forget(&key("waiting"));
    assert!(queue.pop(now + Duration::from_secs(60)).is_none());
    assert_eq!((queue.depth(), queue.slots.len(), queue.next_retry()), (0, 0, None));
}
