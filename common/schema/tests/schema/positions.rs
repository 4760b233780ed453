//! The file and line of each change.

use tcaplus_schema::{Change, Compiled, Location, compare, compile};

use crate::support::{files, source, table};

fn compiled(tables: &str, types: &str) -> Compiled {
    let tables = source(&format!("import 'common/types.proto';\n{tables}"));
    compile(&files([("game.proto", &*tables), ("common__types.proto", types)])).unwrap()
}

fn places(old: &Compiled, new: &Compiled) -> Vec<String> {
    let place = |change: &Change| {
        let Location { file, line, .. } = new.locate(change).or_else(|| old.locate(change)).unwrap();
        format!("{} {file}:{line}", change.rule)
    };
    compare(&old.schema, &new.schema).changes().iter().map(place).collect()
}

#[test]
fn a_member_is_found_in_the_new_files_or_else_the_type_that_lost_it() {
    let tables = table("p.Item item = 2;");
    let old = "syntax = 'proto3'; package p;
        message Item { int32 a = 1; int32 gone = 2; Kind kind = 3; enum Kind { A = 0; B = 1; C = 2; } }";
    let new = "syntax = 'proto3'; package p;
        message Item {
          enum Kind {
            A = 0;
            RENAMED = 1;
          }
          int64 a = 1;
          Kind kind = 3;
          bool added = 4;
        }";
    assert_eq!(
        places(&compiled(&tables, old), &compiled(&tables, new)),
        [
            "field-retyped common__types.proto:7",
            "enum-value-renamed common__types.proto:5",
            "field-removed common__types.proto:2",
            "enum-value-removed common__types.proto:3",
            "field-added common__types.proto:9",
        ]
    );
}

#[test]
fn an_option_is_found_on_its_line_or_else_its_table() {
    let old =
        "message t { option @primary_key = 'a,b'; option @index = 'gone(a)'; int32 a = 1; int32 b = 2; }";
    let new = "message t {
          option @primary_key = 'b,a';
          option @index = 'one(a)';
          option @index = ' two (a)';
          option @sharding_key = 'a';
          option @customattr = 'TableType=LIST;ListNum=5';
          option @cipher_md5 = 'aa';
          int32 a = 1; int32 b = 2;
        }";
    assert_eq!(
        places(&compiled(old, ""), &compiled(new, "")),
        [
            "primary-key-changed game.proto:4",
            "index-changed game.proto:3",
            "index-changed game.proto:5",
            "index-changed game.proto:6",
            "shard-key-changed game.proto:7",
            "table-type-changed game.proto:8",
            "cipher-changed game.proto:9",
        ]
    );
}

#[test]
fn a_removed_table_is_found_in_the_old_files() {
    let old = compiled(&format!("\n\n{}", table("")), "");
    let new = compiled(&(table("").replace("message t", "message u") + "message t {}"), "");
    assert_eq!(places(&old, &new), ["table-removed game.proto:5", "table-added game.proto:3"]);
}

#[test]
fn another_syntax_is_found_at_its_statement() {
    let with = |types| compiled(&table("Item item = 2;"), types);
    let (old, new) = (with("message Item {}"), with("\nsyntax = 'proto3';\nmessage Item {}"));
    assert_eq!(places(&old, &new), ["syntax-changed common__types.proto:2"]);
    assert_eq!(places(&new, &old), ["syntax-changed common__types.proto:1"]);
}

#[test]
fn a_change_in_a_built_in_type_is_found_at_its_table() {
    let old = compiled(&table("Time at = 2; message Time { int64 seconds = 1; }"), "");
    let import = "import 'google/protobuf/timestamp.proto';\n";
    let new = compiled(&format!("{import}{}", table("google.protobuf.Timestamp at = 2;")), "");
    assert_eq!(places(&old, &new), ["field-added game.proto:4", "type-renamed game.proto:4"]);
}
