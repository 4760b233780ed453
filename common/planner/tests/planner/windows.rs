//! When a live table may change.

use jiff::Timestamp;
use serde_json::{Value, json};
use tcaplus_planner::check_windows;

use crate::realm::{Realm, table};

fn recurring(kind: &str, schedule: &str, duration: &str, zone: &str) -> Value {
    json!({ "kind": kind, "schedule": schedule, "duration": duration, "timeZone": zone })
}

fn once(kind: &str, from: &str, until: &str) -> Value {
    json!({ "kind": kind, "from": format!("{from}Z"), "until": format!("{until}Z"), "reason": "the event" })
}

fn utc(time: &str) -> Timestamp {
    format!("{time}Z").parse().unwrap()
}

/// A new realm, and then a new field at that time.
fn release(windows: &[Value], now: &str) -> Realm {
    let mut realm = Realm::new("eu", "0", json!({ "windows": windows }));
    realm.release(&table("hero", ""), &[], utc(now));
    assert_eq!(realm.ready().0, "Accepted");
    realm.release(&table("hero", "int64 gold = 3;"), &[], utc(now));
    realm
}

/// For each time of a release, when its field may be added.
#[track_caller]
fn assert_opens(windows: &[Value], cases: &[(&str, &str)]) {
    for (now, opening) in cases {
        let realm = release(windows, now);
        let until = realm.0.status.clone().unwrap().waiting.map(|it| it.until.unwrap().0);
        assert_eq!(until.unwrap_or(utc(now)), utc(opening), "at {now}");
        assert_eq!(realm.has(&table("hero", "")), now != opening, "at {now}");
    }
}

#[test]
fn a_window_has_its_start_and_not_its_end() {
    let tuesdays = [recurring("Allow", "0 4 * * TUE", "2h", "Asia/Shanghai")];
    let cases = [
        ("2027-01-04T19:59:59.9", "2027-01-04T20:00"),
        ("2027-01-04T20:00", "2027-01-04T20:00"),
        ("2027-01-04T21:59:59.9", "2027-01-04T21:59:59.9"),
        ("2027-01-04T22:00", "2027-01-11T20:00"),
    ];
    assert_opens(&tuesdays, &cases);
}

#[test]
fn a_start_that_daylight_saving_skips_comes_when_the_clocks_have_moved() {
    for schedule in ["30 2 * * *", "30 2,14 * * *"] {
        let cases = [("2027-03-28T00:00", "2027-03-28T01:00"), ("2027-03-28T01:59", "2027-03-28T01:59")];
        assert_opens(&[recurring("Allow", schedule, "1h", "Europe/Berlin")], &cases);
        assert_opens(
            &[recurring("Deny", schedule, "1h", "Europe/Berlin")],
            &[("2027-03-28T01:10", "2027-03-28T02:00")],
        );
    }
}

#[test]
fn a_start_that_daylight_saving_repeats_comes_once() {
    let cases = [
        ("2027-10-31T00:00", "2027-10-31T00:30"),
        ("2027-10-31T01:10", "2027-10-31T01:10"),
        ("2027-10-31T01:40", "2027-11-01T01:30"),
    ];
    assert_opens(&[recurring("Allow", "30 2 * * *", "1h", "Europe/Berlin")], &cases);
}

#[test]
fn where_windows_overlap_any_allow_will_do_and_deny_wins() {
    let windows = [
        recurring("Allow", "0 4 * * *", "2h", "UTC"),
        recurring("Allow", "0 5 * * *", "3h", "UTC"),
        once("Deny", "2027-02-05T00:00", "2027-02-07T05:00"),
        once("Deny", "2027-02-07T04:30", "2027-02-09T07:00"),
    ];
    let cases = [
        ("2027-02-04T07:00", "2027-02-04T07:00"),
        ("2027-02-04T08:00", "2027-02-09T07:00"),
        ("2027-02-06T04:30", "2027-02-09T07:00"),
    ];
    assert_opens(&windows, &cases);
    let message = "Inside a Deny window: the event. The next window opens at 2027-02-09T07:00:00Z.";
    assert_eq!(release(&windows, "2027-02-06T04:30").ready(), ("WaitingForWindow", message));
}

#[test]
fn a_window_that_starts_every_minute_ends_with_its_last_start() {
    assert_opens(
        &[recurring("Deny", "* * * * SAT,SUN", "1m", "UTC")],
        &[("2027-01-02T00:00", "2027-01-04T00:00")],
    );
}

#[test]
fn windows_that_never_open_say_so() {
    for window in
        [once("Allow", "2020-01-01T00:00", "2020-01-02T00:00"), recurring("Deny", "0 0 * * *", "25h", "UTC")]
    {
        let realm = release(&[window], "2027-01-01T00:00");
        assert!(realm.ready().1.contains("No window opens"), "{:?}", realm.ready());
    }
}

#[test]
fn a_closed_window_lets_a_new_table_through_and_spends_no_approval() {
    let mut realm = release(&[once("Deny", "2027-02-05T00:00", "2027-02-07T00:00")], "2027-02-01T00:00");
    let files = table("hero", "int64 gems = 4;") + &table("mail", "");
    realm.release_approved(&files, &[], utc("2027-02-06T00:00"));
    assert!(realm.has(&(table("hero", "int64 gold = 3;") + &table("mail", ""))));
    realm.release(&files, &[], utc("2027-02-07T00:00"));
    assert!(realm.has(&files));
}

#[test]
fn a_window_that_cannot_be_read_is_refused_by_its_field() {
    let cases = [
        (recurring("Deny", "0 4 * *", "2h", "UTC"), ".schedule"),
        (recurring("Deny", "0 0 4 * * *", "2h", "UTC"), ".schedule"),
        (recurring("Deny", "0 24 * * *", "2h", "UTC"), ".schedule"),
        (recurring("Deny", "0 0 30 2 *", "2h", "UTC"), ".schedule"),
        (recurring("Deny", "0 4 * * *", "0s", "UTC"), ".duration"),
        (recurring("Deny", "0 4 * * *", "2h", "Asia/Beijing"), ".timeZone"),
        (recurring("Deny", "0 4 * * *", "2h", "Etc/Unknown"), ".timeZone"),
        (json!({ "kind": "Deny", "from": "2027-02-05T00:00:00", "until": "2027-02-06T00:00:00Z" }), ".from"),
        (once("Deny", "2027-02-05T00:00", "2027-02-04T00:00"), ".until"),
        (json!({ "kind": "Deny", "schedule": "0 4 * * *" }), ": set either"),
    ];
    for (window, start) in cases {
        let windows = [recurring("Allow", "0 4 * * *", "2h", "UTC"), window]
            .map(|it| serde_json::from_value(it).unwrap());
        let message = check_windows(&windows).unwrap_err().message;
        assert!(message.starts_with(&format!("spec.windows[1]{start}")), "{message}");
    }
}
