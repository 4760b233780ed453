//! Whether a build may start. The states of a live table are tested with the plugin.

use serde_json::json;
use tcaplus_planner::{Guard, unmet_needs};

use crate::realm::{Realm, at, compiled, table};

fn unmet(realm: &Realm, tables: &str) -> String {
    unmet_needs(&realm.0, &compiled(tables).schema).join("; ")
}

fn player(fields: &str) -> String {
    table("player", fields)
}

#[test]
fn a_build_needs_all_that_it_declares_at_every_depth_and_no_more() {
    let with = |item: &str, kinds: &str, more: &str| {
        player("Item item = 2; Kind kind = 3;")
            + &format!("message Item {{ {item} }} enum Kind {{ A = 0; {kinds} }} {more}")
    };
    let mut realm = Realm::new("a", "one", json!({}));
    assert!(unmet(&realm, &player("")).contains("no operator"));
    realm.release(&with("int32 a = 1;", "B = 1;", &table("guild", "")), &[], at(0));

    let renamed = player("Thing item = 2;") + "message Thing {}";
    for build in [with("int32 a = 1;", "B = 1;", ""), with("", "", ""), player("reserved 2;"), renamed] {
        assert_eq!(unmet(&realm, &build), "", "{build}");
    }
    for (build, need) in [
        (with("int32 a = 1; int32 b = 2;", "", ""), "Item.b"),
        (with("", "C = 2;", ""), "Kind.C"),
        (with("", "", &table("mail", "")), "table mail"),
        (with("string a = 1;", "", ""), "Item.a"),
    ] {
        let unmet = unmet(&realm, &build);
        assert!(unmet.contains(need), "{need}: {unmet}");
    }
}

#[test]
fn a_removed_or_repurposed_field_is_gone_and_a_kept_one_is_not() {
    let (gold, gems) = (player("int64 gold = 2;"), player("int64 gems = 2;"));
    let mut realm = Realm::new("a", "one", json!({ "removalPolicy": "Keep" }));
    realm.release(&gold, &[], at(0));
    realm.release(&player(""), &[], at(1));
    assert_eq!(unmet(&realm, &gold), "");

    realm.release_approved(&player(""), &[], at(2));
    assert!(unmet(&realm, &gold).contains("gold") && unmet(&realm, &gems).contains("gems"));
    realm.release_approved(&gems, &[], at(3));
    assert!(unmet(&realm, &gold).contains("gold"));
    assert_eq!(unmet(&realm, &gems), "");
}

#[test]
fn an_approved_loss_that_waits_stops_no_build_and_is_known_from_the_record() {
    let old = player("int64 gold = 2;") + &table("guild", "");
    let mut canary = Realm::new("canary", "canary", json!({}));
    let mut rest = Realm::new(
        "rest",
        "rest",
        json!({ "rollout": { "after": { "matchLabels": { "wave": "canary" } } } }),
    );
    canary.release(&old, &[], at(0));
    rest.release(&old, &[&canary], at(0));
    rest.release_approved(&player(""), &[&canary], at(1));
    assert_eq!(unmet(&rest, &old), "");

    let guard = Guard::of(&rest.0.spec);
    assert!(guard.releases_files_of(&rest.record()));
    assert!(!Guard { approved: Some("plan-0".into()), ..guard }.releases_files_of(&rest.record()));
}
