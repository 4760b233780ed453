//! TcaplusDB's own rules.

use tcaplus_schema::{Files, TableType, compile};

use crate::support::{errors, files, schema, source, table, upload};

fn file(body: &str) -> Files {
    files([("a.proto", source(body))])
}

fn fields(numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|n| format!("int32 f{n} = {n};")).collect()
}

fn keyed(count: usize, more: &str) -> String {
    let key: Vec<_> = (1..=count).map(|n| format!("f{n}")).collect();
    format!("message t {{ option @primary_key = \"{}\"; {more} {} }}", key.join(","), fields(1..=count))
}

fn indexes(count: usize) -> String {
    table(&(0..count).map(|n| format!("option @index = \"i{n}(id)\";")).collect::<String>())
}

fn attributes(text: &str) -> String {
    table(&format!("option @customattr = \"{text}\"; int32 rank = 2;"))
}

fn nested(levels: usize) -> String {
    let chain: String = (1..levels).map(|n| format!("message M{n} {{ M{} m = 1; }}", n + 1)).collect();
    format!("{} {chain} message M{levels} {{}}", table("M1 m = 2;"))
}

#[test]
fn a_message_with_a_primary_key_is_a_table() {
    let schema = schema(
        r#"package game;
           message plain { int32 a = 1; }
           message b { option @primary_key = " y, x ,y,"; int32 x = 1; string y = 2; plain p = 3; }
           message a { option @primary_key = "x"; option @customattr = "TableType=LIST;ListNum=50;"; int32 x = 1; }
           message c {
             option @primary_key = "x"; option @customattr = "TableType=SORTLIST; ListNum=9; SortField=r";
             int32 x = 1; int32 r = 2;
           }"#,
    );
    let tables: Vec<_> =
        schema.tables().iter().map(|t| (t.name(), t.kind(), t.primary_key().join(","))).collect();
    let expected =
        [("a", TableType::List, "x"), ("b", TableType::Generic, "y,x"), ("c", TableType::SortList, "x")];
    assert_eq!(tables, expected.map(|(name, kind, key)| (name, kind, key.to_owned())));
    assert_eq!(schema.table("a").unwrap().list_num(), Some(50));
    assert_eq!(schema.table("plain"), None);
}

#[test]
fn files_without_a_table_are_valid_but_no_files_are_not() {
    assert_eq!(schema("message plain {}").tables(), []);
    assert!(errors(&files([("README.md", "hello")])).starts_with("no key ends in .proto"));
}

#[test]
fn what_the_service_surely_refuses_is_an_error() {
    let list = "option @customattr = \"TableType=LIST;ListNum=1\";";
    let key = |fields: &str| format!("message t {{ option @primary_key = \"k\"; {fields} }} message M {{}}");
    let long = "n".repeat(32);
    for (body, cause) in [
        (keyed(0, ""), "names no field"),
        (key("int32 K = 1;"), "key field \"k\" of t is not one of its fields"),
        (key("repeated int32 k = 1;"), "cannot be repeated"),
        (key("M k = 1;"), "cannot be a message"),
        (key("optional int32 k = 1; required int32 v = 2;"), "must be required in proto2"),
        (keyed(9, ""), "has 9 key fields; the service allows 8"),
        (keyed(8, list), "has 8 key fields; the service allows 7"),
        (table(&fields(2..=258)), "has 257 value fields"),
        (indexes(9), "has 9 indexes"),
        (table("option @index = \"id\";"), "must have the form"),
        (table("option @index = \"a(id),b(id)\";"), "must have the form"),
        (table("option @index = \"a(id)\"; option @index = \"a(id)\";"), "already has an index named"),
        (keyed(2, "option @index = \"a(f1)\"; option @index = \"b(f2)\";"), "share at least one field"),
        (table("option @sharding_key = \"v\"; int32 v = 2;"), "must be a key field"),
        (keyed(2, "option @index = \"a(f1)\"; option @sharding_key = \"f2\";"), "must be in every index"),
        (attributes("TableType=QUEUE"), "not GENERIC, LIST or SORTLIST"),
        (attributes("TableType=LIST;ListNum=10241"), "the service allows 10240"),
        (attributes("TableType=LIST;ListNum=0"), "not from 1 to 10240"),
        (attributes("TableType=LIST;ListNum=1;ListNum=2"), "two different values"),
        (attributes("TableType=SORTLIST;ListNum=1;SortField=nope"), "not a field of t"),
        (table("").replace("message t", &format!("message {long}")), "the table name"),
        (table(&format!("int32 {long} = 2;")), "the field name"),
        (table("int32 v = 2 [@crypto = true];"), "only for string and bytes"),
        (table("t next = 2;"), "t is a table, so it cannot be a field's type"),
        (nested(129), "nested 129 levels deep"),
    ] {
        let errors = errors(&file(&body));
        assert!(errors.starts_with("a.proto:2:") && errors.contains(cause), "{cause}: {errors}");
    }
}

#[test]
fn what_the_service_may_refuse_is_a_warning() {
    for (body, cause) in [
        (keyed(8, ""), "older clusters allow only 4"),
        (table(&fields(2..=257)), "older clusters allow only 128"),
        (indexes(8), "older clusters allow only 4"),
        (nested(128), "older clusters allow only 30"),
        (attributes("TableType=LIST;ListNum=10240"), "older clusters allow only 1024"),
        (attributes("TableType=LIST"), "has no ListNum"),
        (attributes("TableType=SORTLIST;ListNum=1"), "has no SortField"),
        (attributes("ListNum=1"), "no TableType=LIST"),
        (attributes("TableType=list;ListNum=1"), "may not read list as LIST"),
        (attributes("blob"), "unknown attribute \"blob\""),
        (table("option @index = \"i(id,v)\"; int32 v = 2;"), "is not a key field"),
        (table("optional int32 v = 2;"), "marked optional"),
        (table(&format!("M m = 2; message M {{ int32 {} = 1; }}", "n".repeat(32))), "nested messages too"),
        (format!("message outer {{ {} }}", table("")), "declared inside a message"),
        ("message t { option @index = \"i(a)\"; int32 a = 1; }".to_owned(), "so it is not a table"),
    ] {
        let warnings = compile(&file(&body)).expect(cause).warnings;
        assert!(
            matches!(&warnings[..], [warning] if warning.message.contains(cause)),
            "{cause}: {warnings:?}"
        );
    }
}

#[test]
fn the_largest_undisputed_table_has_no_warning() {
    let more =
        format!("option @index = \"all(f1,f2,f3,f4)\"; {} int32 {} = 132;", fields(5..=131), "n".repeat(31));
    assert_eq!(compile(&file(&keyed(4, &more))).unwrap().warnings, []);
}

#[test]
fn table_names_are_unique_across_packages() {
    let files =
        files(["a", "b"].map(|p| (format!("{p}.proto"), source(&format!("package {p}; {}", table(""))))));
    assert_eq!(errors(&files), "b.proto:2:20: a.t is already the table t; a table's name has no package");
}

#[test]
fn the_hash_of_a_cipher_password_is_never_shown() {
    let files = file(&table("option @cipher_md5 = \"5ec2e7\";"));
    let compiled = compile(&files).unwrap();
    let broken = errors(&file(&table("option @cipher_md5 \"5ec2e7\";")));
    assert!(!format!("{files:?} {compiled:?} {:?} {broken}", upload(&compiled, "")).contains("5ec2e7"));
}
