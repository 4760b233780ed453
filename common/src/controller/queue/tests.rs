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
fn a_full_cloud_lane_leaves_the_local_one_free() {
    let (mut queue, now) = (Queue::new(1), Instant::now());
    queue.push(&key("slow"), Cause::ResourceChanged, Lane::Cloud, now);
    queue.push(&key("slower"), Cause::ResourceChanged, Lane::Cloud, now);
    assert_eq!(started(&mut queue, now), ["slow"]);
    queue.push(&key("local"), Cause::ResourceChanged, Lane::Local, now);
    assert_eq!(started(&mut queue, now), ["local"]);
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
