//! What a schema remembers of removed fields and values, and of reserved numbers.

use tcaplus_schema::{Schema, Verdict, compare};

use crate::support::{history, rules, schema, table, tables, then};

#[test]
fn a_removed_number_cannot_return_as_another_type() {
    let versions = ["int32 gold = 2;", "", "bool other = 3;"];
    assert_eq!(then(&versions, "bool other = 3; int32 gold = 2;"), ["field-added"]);
    assert_eq!(then(&versions, "bool other = 3; repeated int32 gold = 2;"), ["field-number-reused"]);
    assert_eq!(
        compare(&history(&versions), &schema(&table("bool other = 3; string note = 2;"))).changes()[0]
            .message,
        "field t.note reuses number 2 of the removed field gold (int32), which it cannot read; take a new number"
    );
}

#[test]
fn nested_and_renamed_messages_remember_too() {
    let versions = ["A m = 2; message A { int32 n = 1; }", "A m = 2; message A {}", "B m = 2; message B {}"];
    assert_eq!(then(&versions, "B m = 2; message B { string n = 1; }"), ["field-number-reused"]);
}

#[test]
fn a_removed_message_field_returns_only_with_a_message_that_reads_it() {
    let versions = ["M m = 2; message M { M next = 1; int32 n = 2; }", ""];
    assert_eq!(
        then(&versions, "M m = 2; message M { M next = 1; int32 n = 2; bool b = 3; }"),
        ["field-added"]
    );
    assert_eq!(then(&versions, "M m = 2; message M { M next = 1; string n = 2; }"), ["field-number-reused"]);
    assert_eq!(then(&versions, "M m = 2; message M { M next = 1; }"), ["field-number-reused"]);
}

#[test]
fn a_removed_number_returns_as_what_it_was_even_if_reserved() {
    let versions = ["int32 gold = 2;", "reserved 2, 3;"];
    assert_eq!(then(&versions, "int32 gold = 2;"), ["field-added"]);
    assert_eq!(then(&versions, "int32 coins = 2;"), ["number-repurposed"]);
    assert_eq!(then(&versions, "int32 gold = 3;"), ["field-number-reused"]);
}

#[test]
fn another_name_for_a_removed_number_is_approved_for_both_names() {
    let plan = |old: &str, new: &str| {
        compare(&history(&[&format!("int32 {old} = 2;"), ""]), &schema(&table(&format!("int32 {new} = 2;"))))
    };
    let (first, change) = (plan("gold", "coins"), plan("gold", "coins").changes()[0].clone());
    assert_eq!(
        change.message,
        "field t.coins takes number 2 of the removed field gold, whose stored values would be read as coins"
    );
    assert_eq!((change.verdict(), change.lacking()), (Verdict::NeedsApproval, None));
    assert_ne!(first.id(), plan("gold", "gems").id());
    assert_ne!(first.id(), plan("gems", "coins").id());
}

#[test]
fn a_removed_enum_value_returns_only_under_its_last_name() {
    let [none, rare, epic, aliased] =
        ["", "RARE = 2;", "EPIC = 2;", "option allow_alias = true; RARE = 2; ODD = 2;"]
            .map(|values| format!("E e = 2; enum E {{ ZERO = 0; {values} }}"));
    assert_eq!(then(&[&rare, &none], &rare), ["enum-value-added"]);
    assert_eq!(then(&[&rare, &none], &aliased), ["enum-value-added"; 2]);
    assert_eq!(then(&[&aliased, &rare, &none], &aliased), ["enum-value-added"; 2]);
    assert_eq!(then(&[&rare, &none], &epic), ["number-repurposed"]);
    assert_eq!(then(&[&rare, &none, &epic, &none], &rare), ["number-repurposed"]);
    assert_eq!(then(&[&rare, &none, &epic, &none], &epic), ["enum-value-added"]);
}

#[test]
fn memory_outlasts_the_removal_and_return_of_the_field_that_holds_it() {
    let with = |fields: &str| format!("A a = 2; message A {{ B b = 1; }} message B {{ {fields} }}");
    let (gold, empty, coins) = (with("int32 gold = 1;"), with(""), with("int32 coins = 1;"));
    assert_eq!(then(&[&gold, &empty, ""], &coins), ["number-repurposed", "field-added"]);
    assert_eq!(then(&[&gold, &empty, ""], &gold), ["field-added"]);
    assert_eq!(then(&[&gold, &empty, "", &empty], &coins), ["number-repurposed"]);
    assert_eq!(then(&[&gold, &empty, &gold, &empty], &coins), ["number-repurposed"]);
    assert_eq!(then(&[&gold, &empty], &coins.replace('B', "C")), ["number-repurposed", "type-renamed"]);

    let [oldest, older, newest] = [&*gold, &empty, ""].map(|members| schema(&table(members)));
    assert_eq!(newest.succeeding(&older).succeeding(&oldest), history(&[&gold, &empty, ""]));
}

#[test]
fn past_its_allowance_memory_keeps_every_number_and_the_latest_removals() {
    let with = |numbers: std::ops::Range<usize>| {
        let fields: String = numbers.map(|n| format!("int32 field_{n} = {n};")).collect();
        format!("M m = 2; message M {{ {fields} }}")
    };
    let (all, half, none) = (with(1..14_000), with(7000..14_000), with(0..0));
    for number in [1, 13_999] {
        assert_eq!(then(&[&all, &none], &with(number..number + 1)), ["field-number-reused"]);
    }
    assert_eq!(then(&[&all, &half, &none], &with(1..2)), ["field-number-reused"]);
    assert_eq!(then(&[&all, &half, &none], &with(13_999..14_000)), ["field-added"]);
    let in_force = history(&[&all, &none]);
    assert!(in_force.encode().len() < 200);
    assert_eq!(schema(&table(&none)).succeeding(&in_force), in_force);
    assert_eq!(in_force.succeeding(&schema(&table(&all))), in_force);
}

#[test]
fn memory_stays_small_over_many_releases_of_1000_tables() {
    let release = |n: usize| {
        let members = format!("int32 season_{n} = {};", n + 2);
        schema(&(0..1000).map(|t| tables([(&format!("t{t}"), &members)])).collect::<String>())
    };
    let in_force = (0..24).fold(Schema::default(), |previous, n| {
        let next = release(n).succeeding(&previous);
        assert!(next.encode().len() < 64 * 1024);
        next
    });
    assert_eq!(rules(&compare(&in_force, &release(0)))[..1000], ["field-number-reused"; 1000]);
    assert_eq!(compare(&in_force, &release(22)).verdict(), Verdict::NeedsApproval);
}

#[test]
fn reserved_numbers_are_taken_from_the_counterpart_of_each_type() {
    let with = |name: &str, reserved: &str| {
        schema(&table(&format!("{name} m = 2; message {name} {{ {reserved} }}")))
    };
    assert_eq!(
        with("A", "reserved 1;").with_reserved_of(&with("B", "reserved 2, 3;")),
        with("A", "reserved 2 to 3;")
    );
    assert_eq!(with("A", "reserved 1;").with_reserved_of(&with("A", "")), with("A", ""));
    assert_eq!(with("A", "reserved 1;").with_reserved_of(&Schema::default()), with("A", "reserved 1;"));
}

#[test]
fn the_digest_follows_what_is_remembered_and_nothing_else() {
    let with = |fields: &str, inner: &str, values: &str| {
        format!("M m = 2; E e = 3; {fields} message M {{ {inner} }} enum E {{ A = 0; {values} }}")
    };
    let (first, second) = (
        with("M old = 4;", "reserved 9; bool b = 1;", "B = 1;"),
        with("", "reserved 9; bool b = 1;", "B = 1;"),
    );
    let digest = |last: String| history(&[&first, &second, &last]).memory_digest();
    let same = digest(second.clone());
    assert_eq!(
        digest(with("N n = 5; message N {}", "reserved 9; bool b = 1; bool c = 2;", "B = 1; C = 2;")),
        same
    );
    assert_ne!(digest(with("", "reserved 9;", "B = 1;")), same);
    assert_ne!(digest(with("", "reserved 9; bool b = 1;", "")), same);
    assert_ne!(digest(with("", "bool b = 1;", "B = 1;")), same);
    assert_ne!(digest(first.clone()), same);
}
