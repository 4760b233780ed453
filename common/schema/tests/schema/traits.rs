//! Changes that show in reserved numbers, extensions and the syntax of enums.

use tcaplus_schema::{Compiled, Plan, Verdict, compare, compile};

use crate::support::{files, read_back, rules, source, table};

trait Since {
    fn since(&self, old: &Self) -> Plan;
}

impl Since for Compiled {
    fn since(&self, old: &Self) -> Plan {
        compare(&old.schema, &self.schema)
    }
}

/// A proto2 table `t`, and more declarations on line 3.
fn version(members: &str, more: &str) -> Compiled {
    let body = table(&format!("required int32 realm = 99; {members}"));
    compile(&files([("a.proto", source(&format!("{body}\n{more}")))])).unwrap()
}

fn changes(old: &Compiled, new: &Compiled) -> Vec<String> {
    new.since(old).changes().iter().map(|c| format!("{}: {}", c.rule, c.message)).collect()
}

#[test]
fn a_number_that_was_reserved_cannot_be_taken() {
    let old = version("reserved 2 to 5;", "");
    assert_eq!(
        changes(&old, &version("optional string note = 4;", "")),
        [
            "field-number-reused: field t.note takes number 4, which was set aside and may be in stored records; \
          take a new number, or free this one in an earlier change"
        ]
    );
    assert_eq!(rules(&version("optional string note = 6;", "").since(&old)), ["field-added"]);
    assert_eq!(changes(&old, &version("", "")), [""; 0]);

    let with = |values: &str| version("optional E e = 2;", &format!("enum E {{ A = 0; {values} }}"));
    assert_eq!(rules(&with("C = 1;").since(&with("reserved 1;"))), ["field-number-reused"]);
}

#[test]
fn renaming_a_type_does_not_free_its_reserved_numbers() {
    let old = version("optional A m = 2;", "message A { reserved 1; }");
    let new = version("optional B m = 2;", "message B { optional bool b = 1; }");
    assert_eq!(new.since(&old).verdict(), Verdict::Incompatible);
}

#[test]
fn another_first_value_is_another_default_in_proto2() {
    let members = "optional E a = 2; optional E b = 3 [default = B]; repeated E c = 4; required E d = 5;";
    let with = |values: &str| version(members, &format!("enum E {{ {values} }}"));
    let old = with("A = 1; B = 2;");
    assert_eq!(
        changes(&old, &with("B = 2; A = 1;")),
        ["default-changed: the default of field t.a (2) changes from A to B, the first value of its enum"]
    );
    assert_eq!(rules(&with("NONE = 0; A = 1; B = 2;").since(&old)), ["enum-value-added", "default-changed"]);
    assert_eq!(rules(&with("A = 1; NONE = 0; B = 2;").since(&old)), ["enum-value-added"]);
}

#[test]
fn an_enum_cannot_move_between_proto2_and_proto3() {
    let with = |syntax: &str| {
        let main = source(&format!("import 'e.proto'; {}", table("required E a = 2; optional E b = 3;")));
        compile(&files([("a.proto", main), ("e.proto", format!("syntax = '{syntax}'; enum E {{ A = 0; }}"))]))
            .unwrap()
    };
    let (closed, open) = (with("proto2"), with("proto3"));
    assert_eq!(changes(&closed, &open), ["syntax-changed: in table t, enum E changes from proto2 to proto3"]);
    assert_eq!(changes(&open, &closed), ["syntax-changed: in table t, enum E changes from proto3 to proto2"]);
}

#[test]
fn an_extension_is_judged_as_a_field() {
    let extended = |field: &str, pet: &str| {
        version("extensions 10 to 20;", &format!("extend t {{ optional {field}; }} message Pet {{ {pet} }}"))
    };
    let old = extended("Pet pet = 10", "optional int32 age = 1;");
    for (new, expected) in [
        (extended("string pet = 10", ""), &["field-retyped"][..]),
        (extended("Pet pet = 11", ""), &["field-renumbered"]),
        (extended("Pet pet = 10", "optional string age = 1;"), &["field-retyped"]),
        (extended("Pet pet = 10; optional bool more = 11", "optional int32 age = 1;"), &["field-added"]),
        (version("optional bool pet = 10;", ""), &["field-retyped"]),
        (version("optional Pet pet = 10;", "message Pet { optional int32 age = 1; }"), &["field-added"]),
        // An extension of that number may be declared in files that are not here.
        (version("optional bool other = 11;", ""), &["field-number-reused", "field-removed"]),
    ] {
        assert_eq!(rules(&new.since(&old)), expected);
    }
    let new = extended("string pet = 10", "");
    assert_eq!(new.locate(&new.since(&old).changes()[0]).unwrap().line, 3);
}

#[test]
fn a_message_cannot_become_a_message_set() {
    let with =
        |option: &str| version("optional M m = 2;", &format!("message M {{ {option} extensions 4 to 9; }}"));
    let set = with("option message_set_wire_format = true;");
    assert_eq!(rules(&set.since(&with(""))), ["syntax-changed"]);
}

#[test]
fn removing_an_extension_needs_approval_and_no_warning() {
    let old = version("extensions 10;", "extend t { optional int32 more = 10; }");
    assert_eq!(old.warnings, []);
    assert_eq!(
        changes(&old, &version("extensions 10;", "")),
        ["field-removed: field t.more (10) is removed"]
    );
    assert_eq!(rules(&old.since(&version("optional int32 more = 10;", ""))), ["field-removed"]);
}

#[test]
fn an_upload_has_the_files_that_extend_its_tables() {
    let extender = "import 'a.proto'; extend t { optional int32 more = 10; }".to_owned();
    let main = source(&table("required int32 realm = 2; extensions 10;"));
    let compiled = compile(&files([("a.proto", main), ("b.proto", extender)])).unwrap();
    assert_eq!(read_back(&compiled.uploads(&compiled.schema, &["t"], "").unwrap()), compiled.schema);
}
