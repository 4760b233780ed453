use tcaplus_schema::{Schema, compare, compile};

use super::*;

/// Each table's name and its value fields.
fn schema(tables: &[(&str, &str)]) -> Schema {
    let mut text = String::from(r#"syntax = "proto3"; import "tcaplusservice.optionv1.proto";"#);
    for (name, fields) in tables {
        let key = r#"option (tcaplusservice.tcaplus_primary_key) = "id"; int64 id = 1;"#;
        text += &format!("message {name} {{ {key} {fields} }}");
    }
    compile(&[("game.proto".to_owned(), text.into_bytes())].into_iter().collect()).unwrap().schema
}

const GOLD: &str = "int64 gold = 2;";
const GEMS: &str = "int64 gems = 3;";

fn from_gold(new: &[(&str, &str)]) -> Plan {
    compare(&schema(&[("a", GOLD), ("b", GOLD)]), &schema(new))
}

fn keeping() -> Guard {
    Guard { keeps: true, ..Guard::default() }
}

fn approving(id: Option<String>, guard: Guard) -> Guard {
    Guard { approved: Some(id.expect("the plan has an id")), ..guard }
}

fn outline(ruling: &Ruling) -> String {
    let list = |plan: &Plan| {
        let changes = plan.changes().iter().map(|change| format!("{} {}", change.table, change.rule));
        Vec::from_iter(changes).join(", ")
    };
    format!(
        "{} [{}] keep [{}]",
        if ruling.is_held { "hold" } else { "make" },
        list(&ruling.plan),
        list(&ruling.kept)
    )
}

fn ruled(guard: &Guard, new: &[(&str, &str)]) -> String {
    outline(&guard.rule(from_gold(new), &Approvals::default()))
}

#[test]
fn keep_leaves_a_table_that_only_loses_and_holds_one_that_also_gains() {
    let both = format!("{GOLD} {GEMS}");
    assert_eq!(ruled(&keeping(), &[("a", "")]), "make [] keep [a field-removed, b table-removed]");
    assert_eq!(ruled(&keeping(), &[("a", ""), ("b", &both)]), "make [b field-added] keep [a field-removed]");
    assert_eq!(
        ruled(&keeping(), &[("a", GEMS), ("b", GOLD)]),
        "hold [a field-removed, a field-added] keep []"
    );
    assert_eq!(
        ruled(&keeping(), &[("a", "string gold = 2;"), ("b", GOLD)]),
        "hold [a field-retyped] keep []"
    );
}

#[test]
fn approving_what_is_held_removes_nothing_that_is_kept() {
    let new = [("a", GEMS), ("b", "")];
    let held = keeping().rule(from_gold(&new), &Approvals::default()).plan.id();
    assert_eq!(
        ruled(&approving(held, keeping()), &new),
        "make [a field-removed, a field-added] keep [b field-removed]"
    );
    assert_eq!(
        ruled(&approving(from_gold(&new).id(), keeping()), &new),
        "make [a field-removed, b field-removed, a field-added] keep []"
    );
}

#[test]
fn a_lost_table_comes_back_with_what_was_kept_of_it() {
    let mut plan = from_gold(&[("a", ""), ("b", GOLD)]);
    plan.push(Change::table_lost("a", "id"));
    let held = keeping().rule(plan.clone(), &Approvals::default()).plan.id();
    let ruling = approving(held, keeping()).rule(plan, &Approvals::default());
    assert_eq!(outline(&ruling), "make [a table-lost] keep [a field-removed]");
}

#[test]
fn a_smaller_size_is_kept_and_neither_an_approval_nor_a_rebuild_shrinks_it() {
    let note = |size: u32| format!("string note = 4 [(tcaplusservice.tcaplus_size) = {size}];");
    let plan = compare(&schema(&[("a", &(note(128) + GOLD))]), &schema(&[("a", &note(64))]));
    let ruling = Guard { rebuild: ["a".into()].into(), ..keeping() }.rule(plan, &Approvals::default());
    assert_eq!(outline(&ruling), "make [] keep [a size-shrunk, a field-removed]");
    assert_eq!(ruling.removable().id(), None);
}

#[test]
fn only_a_listed_table_with_an_incompatible_change_is_rebuilt() {
    let (guard, retyped) = (Guard { rebuild: ["a".into()].into(), ..Guard::default() }, "string gold = 2;");
    assert_eq!(ruled(&guard, &[("a", retyped), ("b", GOLD)]), "hold [a table-rebuilt] keep []");
    assert_eq!(ruled(&guard, &[("a", GOLD), ("b", retyped)]), "hold [b field-retyped] keep []");
    assert_eq!(ruled(&guard, &[("a", ""), ("b", GOLD)]), "hold [a field-removed] keep []");
}

#[test]
fn an_approval_releases_what_remains_of_its_plan_and_nothing_twice() {
    let (both, one) = (from_gold(&[("a", ""), ("b", "")]), from_gold(&[("a", GOLD), ("b", "")]));
    let guard = approving(both.id(), Guard::default());
    assert!(guard.rule(one.clone(), &Approvals::default()).is_held);

    let begun = guard.rule(both.clone(), &Approvals::default()).begun();
    assert!(Guard::default().rule(one.clone(), &begun).is_held, "withdrawn");
    let half_done = guard.rule(one, &begun);
    assert!(!half_done.is_held);
    assert!(guard.rule(both.clone(), &half_done.begun()).is_held, "the half that is done came back");

    let spent = guard.rule(Plan::default(), &half_done.begun()).begun();
    assert_eq!(spent, Approvals { used: vec![both.id().unwrap()], under_way: None });
    assert!(guard.rule(both, &spent).is_held);
}
