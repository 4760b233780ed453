//! What the game servers hold back.

use serde_json::{Value, json};
use tcaplus_planner::{Pods, Turn, WaitCause};

use crate::realm::{Realm, at, table};

fn versions() -> [String; 3] {
    ["int64 gold = 3;", "int64 gold = 3; int64 gems = 4;", "int64 gems = 4;"].map(|it| table("hero", it))
}

fn realm(name: &str, mut spec: Value) -> Realm {
    spec["servers"] = json!({ "selector": { "matchLabels": { "realm": name } } });
    let mut realm = Realm::new(name, name, spec);
    let rollout = realm.0.spec.rollout.take();
    realm.release(&versions()[0], &[], at(0));
    realm.set_pod("a", &versions()[0], true, at(0));
    realm.0.spec.rollout = rollout;
    realm
}

fn fleet() -> (Realm, Realm) {
    let rollout = json!({ "after": { "matchLabels": { "wave": "canary" } }, "soak": "10m" });
    (realm("canary", json!({})), realm("late", json!({ "rollout": rollout })))
}

#[test]
fn a_release_adds_at_once_and_removes_when_the_last_old_pod_has_gone() {
    let ([old, both, new], mut realm) = (versions(), realm("eu", json!({})));
    realm.set_pod("b", &old, true, at(0));
    realm.release_approved(&new, &[], at(10));
    let status = realm.0.status.clone().unwrap();
    assert!(realm.has(&both));
    assert_eq!((realm.ready().0, &status.applied_digest), ("RemovalPending", &status.source_digest));
    assert!(status.pending[0].message.ends_with("to end: a, b."), "{status:?}");
    assert!(!realm.record().is_spent(realm.0.spec.approval().unwrap()));

    realm.set_pod("a", &new, true, at(20));
    realm.release(&new, &[], at(20));
    assert!(realm.has(&both));
    assert_eq!(realm.0.status.clone().unwrap().waiting.unwrap().since.0, at(10));

    realm.1.set("b", None, at(30));
    realm.release(&new, &[], at(30));
    assert!(realm.has(&new));
    assert_eq!((realm.ready().0, realm.0.status.clone().unwrap().waiting), ("Accepted", None));
}

#[test]
fn a_rebuild_that_waits_for_old_pods_is_not_ready() {
    let mut realm = realm("eu", json!({ "rebuild": ["hero"] }));
    realm.release_approved(&table("hero", "string gold = 3;"), &[], at(10));
    assert_eq!(realm.ready().0, "WaitingForServers");
    assert!(realm.has(&versions()[0]));
}

#[test]
fn a_removal_that_waits_for_the_canary_leaves_the_next_wave_ready() {
    let ([_, both, new], (mut canary, mut late)) = (versions(), fleet());
    canary.release_approved(&new, &[], at(10));
    late.set_pod("a", &new, true, at(0));
    late.release_approved(&new, &[&canary], at(700));
    assert!(late.has(&both));
    assert_eq!(late.ready().0, "RemovalPending");
    assert!(late.ready().1.contains("the tables of canary"), "{:?}", late.ready());
}

#[test]
fn the_soak_starts_again_when_a_server_was_not_ready() {
    let ([_, both, _], (mut canary, mut late)) = (versions(), fleet());
    canary.release(&both, &[], at(1000));
    canary.set_pod("a", &both, false, at(1500));
    assert_eq!(late.release(&both, &[&canary], at(2000)).wait().unwrap().cause, WaitCause::UnreadyServers);
    canary.set_pod("a", &both, true, at(2100));
    assert_eq!(late.release(&both, &[&canary], at(2100)).wait().unwrap().cause.until(), Some(at(2701)));
    assert_eq!(late.release(&both, &[&canary], at(2701)), Turn::Go);
}

#[test]
fn a_failed_server_that_is_deleted_still_restarts_the_soak_and_a_restart_remembers_that() {
    for is_seen_to_go in [true, false] {
        let ([_, both, _], (mut canary, mut late)) = (versions(), fleet());
        canary.release(&both, &[], at(1000));
        canary.set_pod("b", &both, false, at(1000));
        late.release(&both, &[&canary], at(1000));
        if is_seen_to_go {
            canary.1.set("b", None, at(2000));
            late.release(&both, &[&canary], at(2000));
        }
        canary.1 = Pods::default();
        for now in [2000, 2600] {
            assert_eq!(
                late.release(&both, &[&canary], at(now)).wait().unwrap().cause.until(),
                Some(at(2601))
            );
        }
    }
}
