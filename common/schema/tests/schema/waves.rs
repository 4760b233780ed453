//! Whether one realm has the change that another is about to make.

use tcaplus_schema::{Change, Schema, compare};

use crate::support::{history, schema, table};

fn only_change(old: &str, new: &str) -> (Change, Schema) {
    let files = schema(&table(new));
    let plan = compare(&schema(&table(old)), &files).rebuilding(&["t".to_owned()].into());
    assert_eq!(plan.changes().len(), 1, "{plan:?}");
    (plan.changes()[0].clone(), files)
}

/// Which of the `canaries` have the change from `old` to `new`.
fn has<const N: usize>(old: &str, new: &str, canaries: [&str; N]) -> [bool; N] {
    let (change, files) = only_change(old, new);
    canaries.map(|members| schema(&table(members)).has(&change, &files))
}

fn nested(name: &str, members: &str) -> String {
    format!("A a = 5; message A {{ A again = 1; {name} b = 7; }} message {name} {{ {members} }}")
}

#[test]
fn a_place_is_the_numbers_down_to_the_change() {
    assert_eq!(only_change(&nested("B", ""), &nested("B", "bool c = 3;")).0.place(), [5, 7, 3]);
    assert_eq!(only_change(&nested("B", ""), &nested("C", "")).0.place(), [5, 7]);
    assert_eq!(
        only_change("E e = 2; enum E { A = 0; B = -1; }", "E e = 2; enum E { A = 0; }").0.place(),
        [2, -1]
    );
    assert_eq!(only_change("bool a = 2;", "string a = 2;").0.place(), [0; 0]);
}

#[test]
fn an_addition_is_found_by_numbers_whatever_the_types_are_named() {
    let canaries =
        [nested("C", "bool c = 3; bool d = 4;"), nested("B", "bool d = 3;"), nested("B", "int32 c = 3;")];
    let [renamed, other_name, other_type] = canaries.each_ref().map(String::as_str);
    assert_eq!(
        has(&nested("B", ""), &nested("B", "bool c = 3;"), [renamed, other_name, other_type, ""]),
        [true, false, false, false]
    );
    assert_eq!(has(&nested("B", ""), &nested("C", ""), [renamed, other_name, ""]), [true, false, false]);
}

#[test]
fn a_new_field_is_had_only_with_all_of_its_type() {
    let new = "M m = 2; message M { bool a = 1; }";
    assert_eq!(
        has("", new, ["M m = 2; message M { bool a = 1; bool b = 2; }", "M m = 2; message M {}"]),
        [true, false]
    );
}

#[test]
fn a_size_is_had_if_it_is_at_least_as_large() {
    let [a, b, c] = [8, 16, 32].map(|size| format!("bytes b = 2 [@size = {size}];"));
    assert_eq!(has(&a, &b, [&a, &b, &c, "bytes b = 2;"]), [false, true, true, true]);
    let [a, b, c] =
        [8, 16, 32].map(|count| format!("option @customattr = 'TableType=LIST;ListNum={count}';"));
    assert_eq!(has(&a, &b, [&a, &b, &c]), [false, true, true]);
}

#[test]
fn a_default_is_had_only_as_it_is() {
    let [a, b, c] = [1, 2, 3].map(|value| format!("optional int32 n = 2 [default = {value}];"));
    assert_eq!(has(&a, &b, [&a, &b, &c]), [false, true, false]);
    let [a, b] = ["A = 1; B = 2;", "B = 2; A = 1;"]
        .map(|v| format!("required bool r = 3; optional E e = 2; enum E {{ {v} }}"));
    assert_eq!(has(&a, &b, [&a, &b]), [false, true]);
}

#[test]
fn a_removal_is_had_without_the_member_its_path_or_its_table() {
    let (old, new) = (nested("B", "bool c = 3;"), nested("B", ""));
    assert_eq!(has(&old, &new, [&old, &new, ""]), [false, true, true]);
    let (change, files) = only_change(&old, &new);
    assert!(Schema::default().has(&change, &files));
}

#[test]
fn a_new_or_rebuilt_table_is_had_with_all_that_the_files_have() {
    let new = "string a = 2; reserved 3;";
    assert_eq!(
        has("bool a = 2;", new, ["string a = 2; bool more = 3;", "bool a = 2;", ""]),
        [true, false, false]
    );
    let (files, added) = (schema(&table(new)), Change::table_added("t"));
    assert_eq!(compare(&Schema::default(), &files).changes(), std::slice::from_ref(&added));
    assert!(files.has(&added, &files) && !Schema::default().has(&added, &files));
    assert!(Schema::default().has(&Change::record_lost("t", "1"), &files));
}

#[test]
fn a_rebuild_for_a_smaller_size_is_not_had_with_the_larger_one() {
    let size = |size| format!("string a = 2 [(tcaplusservice.tcaplus_size) = {size}];");
    let list =
        |size| format!("option (tcaplusservice.tcaplus_customattr) = \"TableType=LIST;ListNum={size}\";");
    for [large, small] in [[128, 64].map(size), [128, 64].map(list)] {
        let ahead = format!("{small} bool more = 3;");
        assert_eq!(has(&large, &small, [&large, &small, &ahead]), [false, true, true]);
    }
}

#[test]
fn a_realm_had_what_it_remembers_as_removed() {
    let (without, with) = (nested("B", ""), nested("B", "bool c = 3;"));
    let (change, _) = only_change(&without, &with);
    assert!(history(&[&with, &without]).had(&change) && history(&[&with, ""]).had(&change));
    assert!(!history(&[&with]).had(&change) && !history(&[&without, ""]).had(&change));
    assert!(!history(&[&nested("B", "bool d = 3;"), &without]).had(&change));

    let [without, with] = ["", "B = 1;"].map(|value| format!("E e = 2; enum E {{ A = 0; {value} }}"));
    assert!(history(&[&with, &without]).had(&only_change(&without, &with).0));
}
