//! A plan's verdict and id.

use tcaplus_schema::{Change, Plan, Verdict, compare};

use crate::support::{rules, schema, table};

const OLD: &str = "int32 gold = 2; int32 gems = 3;";

fn plan(new: &str) -> Plan {
    compare(&schema(&table(OLD)), &schema(&table(new)))
}

#[test]
fn only_a_plan_that_approval_releases_has_an_id() {
    let verdicts = [OLD, "int32 gold = 2;", "int64 gold = 2;"]
        .map(plan)
        .map(|plan| (plan.verdict(), plan.id().is_some()));
    assert_eq!(
        verdicts,
        [(Verdict::Safe, false), (Verdict::NeedsApproval, true), (Verdict::Incompatible, false)]
    );
}

/// Users commit ids, so another value here would void their approvals.
#[test]
fn an_id_never_changes() {
    assert_eq!(plan("int32 gold = 2;").id().unwrap(), "plan-0f7ef4b31847ea16");
}

#[test]
fn an_id_follows_the_removals_and_nothing_else() {
    let id = plan("int32 gold = 2;").id();
    assert_eq!(plan("string note = 9; /* kept */ int32 gold = 2;").id(), id);
    assert_ne!(plan("int32 gems = 3;").id(), id);
    assert_ne!(plan("").id(), id);
}

#[test]
fn a_change_to_a_shared_type_counts_for_each_table_that_reaches_it() {
    let tables = |item: &str| {
        let named = |name: &str, members| table(members).replace("message t", &format!("message {name}"));
        let tables =
            [named("a", "Item x = 2; Item y = 3;"), named("b", "Bag bag = 2;"), named("c", "")].concat();
        schema(&format!("{tables} message Bag {{ repeated Item items = 1; }} message Item {{ {item} }}"))
    };
    let plan = compare(&tables("int32 count = 1;"), &tables(""));
    assert_eq!(["a", "b", "c"].map(|table| plan.touches(table)), [true, true, false]);
    assert!(matches!(plan.changes(), [a, b] if a.fingerprint() != b.fingerprint()));
}

#[test]
fn changes_to_live_tables_are_approved_for_one_occurrence() {
    let with = |change: Change| {
        let mut plan = plan("int32 gold = 2; int32 gems = 3; bool new = 4;");
        plan.push(change.clone());
        plan.push(change);
        plan
    };
    let lost = with(Change::table_lost("u", "tcaplus-1"));
    assert_eq!(rules(&lost), ["table-lost", "field-added"]);
    assert!(lost.touches("u") && !lost.changes()[0].message.contains("tcaplus-1"));
    assert_eq!(lost.verdict(), Verdict::NeedsApproval);
    assert_ne!(lost.id(), with(Change::table_lost("u", "tcaplus-2")).id());
    assert_ne!(lost.id(), with(Change::table_drifted("u", "tcaplus-1")).id());
    assert_eq!(rules(&with(Change::record_lost("u", "1"))), ["record-lost", "field-added"]);
    assert_ne!(with(Change::record_lost("u", "1")).id(), with(Change::record_lost("u", "2")).id());
}

#[test]
fn a_rebuild_has_an_id_for_each_direction_and_it_never_changes() {
    let [number, text] = ["int32 gold = 2;", "string gold = 2;"].map(|fields| schema(&table(fields)));
    let id = |old, new| compare(old, new).rebuilding(&["t".to_owned()].into()).id().unwrap();
    assert_ne!(id(&number, &text), id(&text, &number));
    assert_eq!(id(&number, &text), "plan-a781db005de2282d");
}

#[test]
fn the_line_that_the_files_lack_gives_the_same_field_again() {
    let with = |field: &str| {
        let text = r#"syntax = "proto2"; package game; import "tcaplusservice.optionv1.proto";
            message Item { enum Kind { A = 0; B = 1; } }
            message t { option (tcaplusservice.tcaplus_primary_key) = "id"; required int64 id = 1; FIELD }"#;
        let files = [("game.proto".to_owned(), text.replace("FIELD", field).into_bytes())];
        tcaplus_schema::compile(&files.into_iter().collect()).unwrap().schema
    };
    for field in [
        "repeated Item bag = 2;",
        "map<string, Item> bag = 2;",
        "optional Item.Kind kind = 2 [default = B];",
        "repeated int32 ids = 2 [packed = true];",
        r#"optional string name = 2 [default = "玩\"家\n", (tcaplusservice.tcaplus_size) = 64];"#,
    ] {
        let plan = compare(&with(field), &with(""));
        let line = plan.changes()[0].lacking().unwrap().split('`').nth(1).unwrap();
        assert_eq!(with(line), with(field), "{line}");
    }
}
