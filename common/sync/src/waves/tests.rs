use serde_json::json;
use tcaplus_api::Approval;

use super::*;

fn at(minutes: i64) -> Timestamp {
    Timestamp::from_second(minutes * 60).unwrap()
}

fn after(wave: &str) -> Rollout {
    serde_json::from_value(json!({ "after": { "matchLabels": { "wave": wave } }, "soak": "10m" })).unwrap()
}

/// `history` has digests and minutes, newest first. With none, version 0.1 applied `old`.
fn status(reason: &str, history: &[(&str, i64)]) -> TcaplusStatus {
    let versions =
        history.iter().map(|(digest, minute)| json!({ "digest": digest, "appliedAt": at(*minute) }));
    let ready = json!({ "type": "Ready", "status": "", "reason": reason, "message": "", "lastTransitionTime": at(0) });
    let status = json!({
        "observedGeneration": if reason == "stale" { 0 } else { 1 }, "conditions": [ready],
        "history": Vec::from_iter(versions), "appliedDigest": history.first().map_or("old", |it| it.0),
    });
    serde_json::from_value(status).unwrap()
}

/// Its name starts with its wave.
fn peer(name: &str, follows: Option<&str>, reason: &str, history: &[(&str, i64)]) -> (String, Peer) {
    let labels = [("wave".to_owned(), name[..1].to_owned())].into();
    (name.into(), Peer::new(labels, 1, follows.map(after), &status(reason, history)))
}

/// Whether a canary with this history stops a realm that asks for `d`, once the soak is over.
fn stops(canary: &[(&str, i64)], approved: Option<&str>, realm: &TcaplusStatus) -> bool {
    let spec = serde_json::from_value(json!({ "approvedPlan": approved })).unwrap();
    let realm = Follower { standing: Standing::of("d", &spec, realm), ..follower("2a", "d") };
    // A realm that joins is judged first, and its answer must not be taken for this one's.
    let peers = Peers([peer("1a", None, "Applied", canary)].into());
    let Some(wait) = peers.waits([&follower("2b", "d"), &realm], at(99)).remove(1) else { return false };
    assert!(wait.cause == WaitCause::Blocked && wait.message.contains("rolled back in 1a"), "{wait:?}");
    true
}

fn wait(peers: &[(String, Peer)], name: &str, digest: &str, minute: i64) -> Option<Wait> {
    let peers = Peers(peers.iter().cloned().collect());
    let rollout = Rollout { after: peers.0[name].after.clone().unwrap(), ..after("") };
    peers.waits([&Follower { rollout, ..follower(name, digest) }], at(minute)).remove(0)
}

fn follower(name: &str, digest: &str) -> Follower {
    Follower {
        name: name.into(),
        rollout: after("1"),
        digest: digest.into(),
        config_map: "own".into(),
        standing: Standing::Due { earlier: Vec::new() },
    }
}

fn cause(canaries: &[(String, Peer)], digest: &str, minute: i64) -> Option<WaitCause> {
    let peers = [canaries, &[peer("2a", Some("1"), "Applied", &[])]].concat();
    wait(&peers, "2a", digest, minute).map(|wait| wait.cause)
}

#[test]
fn a_wave_goes_once_the_last_before_it_has_had_the_files_for_the_soak() {
    let (first, end) = (peer("1a", None, "Applied", &[("d", 0)]), at(15) + SignedDuration::from_secs(1));
    let with = |reason, history: &[_], minute| {
        cause(&[first.clone(), peer("1b", None, reason, history)], "d", minute)
    };
    assert_eq!(with("Applied", &[("c", 0)], 99), Some(WaitCause::EarlierWave));
    assert_eq!(with("stale", &[("d", 5)], 99), Some(WaitCause::EarlierWave));
    assert_eq!(with("Drifted", &[("d", 5)], 99), Some(WaitCause::Blocked));
    assert_eq!(with("Applied", &[("d", 5)], 15), Some(WaitCause::Soak(end)));
    assert_eq!(with("Applied", &[("d", 5)], 16), None);
}

#[test]
fn files_in_history_count_from_when_they_last_came_into_force() {
    let canary = |history: &[_], digest| cause(&[peer("1a", None, "Applied", history)], digest, 30);
    assert_eq!(canary(&[("e", 29), ("d", 5)], "d"), None);
    assert!(matches!(canary(&[("d", 29), ("e", 10), ("d", 5)], "d"), Some(WaitCause::Soak(_))));
    assert_eq!(canary(&[], "old"), None);
}

#[test]
fn files_that_reach_the_tables_anew_soak_anew() {
    // As when an approval removes what was kept, or a resource gains its target.
    let canary = peer("1a", None, "Applied", &[("d", 29), ("d", 5)]);
    assert!(matches!(cause(&[canary], "d", 30), Some(WaitCause::Soak(_))));
}

#[test]
fn files_that_the_canary_rolled_back_go_no_further_however_late_that_took_effect() {
    let canary = |history: &[_]| cause(&[peer("1a", None, "Applied", history)], "d", 99);
    assert_eq!(canary(&[("c", 6), ("d", 5), ("c", 0)]), Some(WaitCause::Blocked));
    assert_eq!(canary(&[("f", 50), ("c", 7), ("e", 6), ("d", 5), ("c", 0)]), Some(WaitCause::Blocked));
    assert_eq!(canary(&[("c", 20), ("d", 5), ("c", 0)]), Some(WaitCause::Blocked));
    assert_eq!(canary(&[("c", 9), ("d", 8), ("c", 6), ("d", 5), ("c", 0)]), Some(WaitCause::Blocked));
    assert_eq!(canary(&[("d", 8), ("c", 6), ("d", 5), ("c", 0)]), None);
}

#[test]
fn files_that_the_canary_tries_again_and_gives_up_again_go_no_further() {
    let canary = peer("1a", None, "Applied", &[("e", 8), ("d", 7), ("e", 6), ("d", 5), ("c", 0)]);
    assert_eq!(cause(&[canary], "d", 99), Some(WaitCause::Blocked));
}

#[test]
fn where_the_files_are_in_force_a_rollback_holds_up_only_what_an_approval_may_release() {
    let (canary, mut realm) = ([("c", 6), ("d", 5), ("c", 0)], status("Applied", &[("d", 16)]));
    assert!(stops(&canary, Some("p"), &realm) && !stops(&canary, None, &realm));

    realm.used_approvals = Some(vec!["p".into()]);
    assert!(stops(&canary, Some("q"), &realm) && !stops(&canary, Some("p"), &realm));
    realm.approval = Some(Approval { plan: "p".into(), changes: vec!["the rest".into()] });
    assert!(stops(&canary, Some("p"), &realm));
}

#[test]
fn a_rollback_of_the_canary_stops_a_wave_whose_own_predecessor_is_done() {
    let third = |latest| {
        let peers = [
            peer("1a", None, "Applied", &[(latest, 30), ("d", 5), ("c", 0)]),
            peer("2a", Some("1"), "Applied", &[("d", 16)]),
            peer("3a", Some("2"), "Applied", &[]),
        ];
        wait(&peers, "3a", "d", 99)
    };
    assert!(third("c").unwrap().message.contains("rolled back in 1a"));
    assert_eq!(third("e"), None);
}

#[test]
fn a_return_to_files_that_the_follower_had_before_is_a_rollback_however_short_the_history() {
    let canary = [("e", 7), ("c", 6), ("d", 5)];
    let realm = |history: &[_]| stops(&canary, Some("p"), &status("Applied", history));
    assert!(realm(&[("c", 0)]));
    assert!(realm(&[("b", 1), ("c", 0)]));
    assert!(realm(&[("d", 16), ("c", 0)]));
    assert!(realm(&[("c", 17), ("d", 16), ("c", 0)]));
    assert!(!realm(&[("b", 0)]));
    // It had these only after `d`, as the canary did.
    assert!(!realm(&[("c", 17), ("d", 16)]));
    assert!(stops(&[("old", 6), ("d", 5)], None, &status("Applied", &[])));
}

#[test]
fn a_step_back_in_a_shared_config_map_reaches_the_canary_first() {
    let (name, canary) = peer("1a", None, "Applied", &[("e", 20), ("d", 0)]);
    let peers = Peers([(name, Peer { config_map: Some("shared".into()), ..canary })].into());
    let followers = [("shared", "d"), ("own", "d"), ("shared", "e")]
        .map(|(config_map, digest)| Follower { config_map: config_map.into(), ..follower("2a", digest) });
    let causes = peers.waits(&followers, at(99)).into_iter().map(|wait| wait.map(|wait| wait.cause));
    assert_eq!(Vec::from_iter(causes), [Some(WaitCause::EarlierWave), None, None]);
}

#[test]
fn a_canary_in_trouble_stops_a_wave_whose_own_predecessor_is_done() {
    let peers = [
        peer("1a", None, "Drifted", &[("d", 0)]),
        peer("2a", Some("1"), "Applied", &[("d", 11)]),
        peer("3a", Some("2"), "Applied", &[]),
    ];
    assert!(wait(&peers, "3a", "d", 99).unwrap().message.contains("1a is Drifted"));
}

#[test]
fn a_selector_never_matches_its_own_resource() {
    let alone = wait(&[peer("1a", Some("1"), "Applied", &[("d", 0)])], "1a", "d", 99).unwrap();
    assert!(alone.cause == WaitCause::Blocked && alone.message.contains("(wave=1)"), "{alone:?}");
    let peers = [peer("1a", Some("1"), "Applied", &[]), peer("1b", None, "Applied", &[("d", 0)])];
    assert_eq!(wait(&peers, "1a", "d", 99), None);
}

#[test]
fn only_those_in_a_cycle_are_told_so() {
    let waiting = |name, follows| peer(name, Some(follows), "WaitingForRollout", &[]);
    let peers = [
        waiting("1a", "3"),
        waiting("2a", "1"),
        waiting("3a", "2"),
        waiting("4a", "3"),
        waiting("5a", "5"),
        waiting("5b", "5"),
    ];
    let in_cycle =
        peers.each_ref().map(|(name, _)| wait(&peers, name, "d", 0).unwrap().cause == WaitCause::Cycle);
    assert_eq!(in_cycle, [true, true, true, false, true, true]);
}

#[test]
fn the_message_stays_the_same_while_a_wave_makes_progress() {
    let message = |reason, history: &[_]| {
        let peers = [
            peer("1a", None, reason, history),
            peer("1b", None, "Applying", &[]),
            peer("2a", Some("1"), "Applied", &[]),
        ];
        wait(&peers, "2a", "d", 0).unwrap().message
    };
    assert_eq!(message("Applying", &[]), message("Applied", &[("d", 0)]));
}
