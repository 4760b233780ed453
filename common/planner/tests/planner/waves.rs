//! What a realm that waits is told.

use serde_json::json;
use tcaplus_planner::{Turn, WaitCause};

use crate::realm::{Realm, at, table};

const GUILD: &str = "string guild = 4;";

fn hero(fields: &str) -> String {
    table("hero", fields)
}

/// It has had `hero` with these fields since the start.
fn realm(name: &str, wave: &str, after: Option<&str>, fields: &str) -> Realm {
    let mut realm = Realm::new(name, wave, json!({}));
    realm.release(&hero(fields), &[], at(0));
    let rollout = after.map(|wave| json!({ "after": { "matchLabels": { "wave": wave } }, "soak": "10m" }));
    realm.0.spec.rollout = serde_json::from_value(json!(rollout)).unwrap();
    realm
}

#[track_caller]
fn assert_waits(turn: &Turn, cause: WaitCause, message: &str) {
    let wait = turn.wait().expect("it waits");
    assert_eq!((wait.cause, wait.message.as_str()), (cause, message));
}

#[test]
fn only_the_realm_that_lacks_a_change_is_named() {
    let [a, b, c] =
        [("a", GUILD), ("b", ""), ("c", GUILD)].map(|(name, fields)| realm(name, "1", None, fields));
    let turn = realm("last", "2", Some("1"), "").release(&hero(GUILD), &[&a, &b, &c], at(9000));
    let message = "Waiting for a change to reach the files of b: field hero.guild (4) is added.";
    assert_waits(&turn, WaitCause::EarlierWave, message);
}

#[test]
fn beyond_three_the_realms_are_counted() {
    let earlier = ["a", "b", "c", "d", "e"].map(|name| realm(name, "1", None, ""));
    let turn = realm("last", "2", Some("1"), "").release(&hero(GUILD), &earlier.each_ref(), at(9000));
    let message =
        "Waiting for a change to reach the files of a, b, c and 2 more: field hero.guild (4) is added.";
    assert_waits(&turn, WaitCause::EarlierWave, message);
}

#[test]
fn a_soak_says_when_it_ends_and_ends_then() {
    let (mut canary, mut follower) = (realm("canary", "0", None, ""), realm("last", "1", Some("0"), ""));
    canary.release(&hero(GUILD), &[], at(1000));
    let turn = follower.release(&hero(GUILD), &[&canary], at(1600));
    let message = "Soaking until 2023-11-14T22:40:01Z: field hero.guild (4) is added.";
    assert_waits(&turn, WaitCause::Soak { until: at(1601), ready_since: None }, message);
    assert_eq!(follower.release(&hero(GUILD), &[&canary], at(1601)), Turn::Go);
}

#[test]
fn a_change_that_the_canary_has_rolled_back_is_called_given_up() {
    let (mut canary, mut follower) = (realm("canary", "0", None, GUILD), realm("last", "1", Some("0"), ""));
    canary.release_approved(&hero(""), &[], at(1000));
    let turn = follower.release(&hero(GUILD), &[&canary], at(9000));
    let message = "A change was given up in canary: field hero.guild (4) is added. Give this resource the same \
                   files, or release the change there again.";
    assert_waits(&turn, WaitCause::Abandoned, message);
    assert!(follower.0.status.unwrap().condition(tcaplus_api::ABANDONED).is_some());
}

#[test]
fn a_suspended_realm_stops_the_waves_beyond_the_next() {
    let (mut canary, second) = (realm("canary", "0", None, GUILD), realm("second", "1", Some("0"), GUILD));
    canary.0.spec.suspend = Some(true);
    let turn = realm("last", "2", Some("1"), "").release(&hero(GUILD), &[&canary, &second], at(9000));
    let message = "An earlier wave has stopped: canary is Suspended. This goes on once that is mended.";
    assert_waits(&turn, WaitCause::Blocked, message);
}

#[test]
fn an_addition_goes_ahead_while_an_approved_loss_waits() {
    let canary = realm("canary", "0", None, &format!("int64 gold = 3; {GUILD}"));
    let mut follower = realm("last", "1", Some("0"), "int64 gold = 3;");
    let turn = follower.release_approved(&hero(GUILD), &[&canary], at(9000));
    assert!(matches!(turn, Turn::Additions(_)), "{turn:?}");
    let message = "Waiting for a change to reach the files of canary: field hero.gold (3) is removed.";
    assert_waits(&turn, WaitCause::EarlierWave, message);
    let differences = tcaplus_schema::compare(follower.record().in_force(), canary.record().in_force());
    assert!(differences.changes().is_empty(), "{differences:?}");
}

#[test]
fn a_selector_that_matches_nothing_is_quoted() {
    let turn = realm("last", "1", Some("cnary"), "").release(&hero(GUILD), &[], at(9000));
    let message = "No other resource in this namespace matches spec.rollout.after (wave=cnary). Label the resources \
                   that go first, or remove spec.rollout.";
    assert_waits(&turn, WaitCause::Blocked, message);
}

#[test]
fn a_cycle_names_who_waits_for_it() {
    let turn =
        realm("a", "1", Some("2"), "").release(&hero(GUILD), &[&realm("b", "2", Some("1"), "")], at(9000));
    let message = "Through spec.rollout.after (wave=2) it waits for resources that wait for it: b. Change a selector or a label.";
    assert_waits(&turn, WaitCause::Cycle, message);
}
