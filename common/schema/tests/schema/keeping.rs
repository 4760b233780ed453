//! Tables that keep what the files lack, and the files that are rendered for them.

use std::{collections::BTreeSet, fs, process::Command};

use tcaplus_schema::{Change, Compiled, Keep, Schema, Table, Upload, Verdict, compare, compile};

use crate::{
    baseline::in_format_1,
    support::{files, read_back, rules, schema, source, table, tables},
};

fn compiled(body: &str) -> Compiled {
    compile(&files([("a.proto", source(body))])).unwrap()
}

fn uploads(files: &Compiled, target: &Schema) -> Vec<Upload> {
    files.uploads(target, &target.tables().iter().map(Table::name).collect::<Vec<_>>(), "v7_").unwrap()
}

fn losses(old: &Schema, new: &Schema) -> BTreeSet<String> {
    let plan = compare(old, new);
    plan.changes().iter().filter(|c| c.verdict() == Verdict::NeedsApproval).map(Change::fingerprint).collect()
}

/// Keeps everything for files that only add and lack, and returns what the service then has.
#[track_caller]
pub fn check_laws(live: &Schema, files: &Compiled, case: &str) -> Schema {
    let plan = compare(live, &files.schema);
    assert!(
        plan.changes().iter().all(|c| c.verdict() == Verdict::Safe || c.lacking().is_some()),
        "{case}: {plan:?}"
    );
    let target = files.schema.keeping(live, |_| Keep::Everything);
    let made = read_back(&uploads(files, &target));
    assert_eq!(compare(&target, &made).changes(), [], "{case}");
    assert_eq!(compare(live, &made).verdict(), Verdict::Safe, "{case}");
    assert_eq!(losses(&made, &files.schema), losses(live, &files.schema), "{case}");
    assert_eq!(compare(&made, &files.schema.keeping(&made, |_| Keep::Everything)).changes(), [], "{case}");
    made
}

/// `<<...>>` is only in the live tables, and `[[...]]` only in the files. `---` parts two files.
const CASES: [&str; 10] = [
    // Every kind of member.
    r#"package game; import "google/protobuf/timestamp.proto"; import "google/protobuf/type.proto";
    message t { option @primary_key = "id,realm"; option @index = "i(realm, id)"; option @cipher_md5 = "5ec2e7";
      option @customattr = "TableType=LIST; ListNum = <<9>>5"; required int64 id = 1; required int32 realm = 30;
      optional string name = 2 [@size = <<1>>8, @crypto = true, @desc = "名字", default = "玩\"\0011\\"];
      <<repeated fixed64 ids = 3 [packed = true]; map<string, Outer.Item> bag = 4; optional Kind kind = 9 [default = C];>>
      oneof o { bytes d = 5; <<group G = 6 { optional double x = 1 [default = -inf]; optional float y = 2 [default = -nan]; }>> }
      <<oneof p { google.protobuf.Timestamp at = 7; google.protobuf.Field.Kind of = 8; }>>
      [[reserved 3, 4, 6 to 9; optional Kind added = 20 [default = B];]] optional Kind first = 21; }
    message Outer { <<message Item { optional Item next = 1; reserved 5 to max; }>> }
    enum Kind { <<option allow_alias = true;>> B = 2; A = -1; <<C = 3; D = 2;>> [[reserved 3 to max;]] }"#,
    // Extensions, one of them where the files offer no number.
    "message t { option @primary_key = 'id'; required int64 id = 1; optional Set set = 2; extensions 10 to 1<<9>>[[2]]; }
    message Set { option message_set_wire_format = true; extensions 4 to 99; }
    --- package more; import 'f0.proto'; /* required */ extend t { optional int32 a = 10; <<repeated group G = 15 {}>> }
    message Holder { extend t { <<optional Pet a = 11;>> optional bool b = 12; } }
    message Pet { extend Set { optional Pet pet = 4; } <<optional int32 age = 1;>> }",
    // A field that becomes an extension.
    "message t { option @primary_key = 'id'; required int64 id = 1; <<optional int32 a = 10;>> [[extensions 9 to 11;]] }
    [[extend t { optional int32 a = 10; }]]",
    // Two packages and two syntaxes that use each other.
    "package a; import 'f1.proto'; message t { option @primary_key = 'id'; int64 id = 1; b.M m = 2; <<bool x = 3;>> }
    --- package b; import 'f2.proto'; message M { required a.N n = 1; optional a.E e = 2; }
    --- package a; message N { optional bool b = 1; } enum E { A = 0; <<B = 1;>> }",
    // The table moves to another package as it loses a field.
    "package game[[.v2]]; message t { option @primary_key = 'id'; required int64 id = 1; optional Item item = 2;
      <<optional Item old = 3; optional Inner inner = 4; message Inner {}>> optional group G = 5 { optional E e = 1; }
      enum E { A = 1; } } message Item { [[optional bool added = 1;]] }",
    // A kept field's type is now another field's, and has less.
    "message t { option @primary_key = 'id'; int64 id = 1; <<Pet old = 2;>> [[Pet new = 3;]] Bag bag = 4; }
    message Pet { <<int32 age = 1;>> E e = 2; Bag bag = 3; } message Bag { <<Pet pet = 1;>> } enum E { A = 0; <<B = 1;>> }",
    // The same, with a group.
    "message t { option @primary_key = 'id'; required int64 id = 1; <<optional Pet old = 2;>> [[optional Pet new = 3;]] }
    message Pet { <<optional int32 age = 1;>> optional group G = 2 { <<optional bool b = 1;>> } }",
    // The same, and it has more.
    "message t { option @primary_key = 'id'; int64 id = 1; <<Pet old = 2;>> [[Pet new = 3;]] }
    message Pet { [[int32 age = 1;]] }",
    // A kept field's enum is renamed.
    "message t { option @primary_key = 'id'; int64 id = 1; <<Colo old = 2;>> Colo[[ur]] stays = 3; }
    enum Colo[[ur]] { RED = 0; }",
    // A new field has the type that keeps something.
    "message t { option @primary_key = 'id'; int64 id = 1; Item a = 2; [[Item b = 3;]] } message Item { <<bool x = 1;>> }",
];

/// The live tables and the files.
fn versions(case: &str) -> [Compiled; 2] {
    [("[[", "]]"), ("<<", ">>")].map(|(open, close)| {
        let parts = case.split(open).map(|part| part.split_once(close).map_or(part, |(_, rest)| rest));
        let text = ["[[", "]]", "<<", ">>"]
            .iter()
            .fold(parts.collect::<String>(), |text, mark| text.replace(mark, ""));
        compile(&files(text.split("---").enumerate().map(|(n, body)| (format!("f{n}.proto"), source(body)))))
            .expect(case)
    })
}

#[test]
fn each_case_keeps_safely_and_leaves_the_same_loss() {
    for case in CASES {
        let [live, files] = versions(case);
        assert_ne!(losses(&live.schema, &files.schema).len(), 0, "{case}");
        check_laws(&live.schema, &files, case);
    }
}

#[test]
#[ignore = "needs protoc 3.21 and its google/protobuf files"]
fn protoc_accepts_what_is_rendered() {
    let more = "extend google.protobuf.MessageOptions { optional string tcaplus_cipher_md5 = 60004;
        optional string tcaplus_customattr = 60006; }
        extend google.protobuf.FieldOptions { optional bool tcaplus_crypto = 60002; }";
    for case in CASES {
        let ([live, files], folder) = (versions(case), tempfile::tempdir().unwrap());
        let options = [include_str!("options.proto"), more].concat();
        fs::write(folder.path().join("tcaplusservice.optionv1.proto"), options).unwrap();
        let mut protoc = Command::new("protoc");
        for file in uploads(&files, &files.schema.keeping(&live.schema, |_| Keep::Everything)).remove(0).files
        {
            fs::write(folder.path().join(file.name.clone() + ".proto"), file.text).unwrap();
            protoc.arg(file.name + ".proto");
        }
        let output = protoc.args(["-o", "a.pb"]).current_dir(&folder).output().expect("protoc is installed");
        assert!(output.status.success(), "{case}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn rendered_files_have_the_users_options_and_do_not_show_them() {
    let [live, files] = versions(CASES[0]);
    let uploads = uploads(&files, &files.schema.keeping(&live.schema, |_| Keep::Everything));
    let [file] = &uploads[0].files[..] else { panic!("{uploads:?}") };
    for wanted in
        ["package game;", "\"i(realm, id)\"", "5ec2e7", "ListNum =95", "tcaplus_desc", "message Outer {"]
    {
        assert!(file.text.contains(wanted), "{wanted}: {}", file.text);
    }
    assert!(file.name.starts_with("v7_") && !format!("{uploads:?}").contains("5ec2e7"));
}

#[test]
fn sizes_keeps_only_sizes() {
    let with = |count: u32, size: &str, more: &str| {
        schema(&table(&format!(
            "option @customattr = 'TableType=LIST;ListNum={count}'; M m = 2; message M {{ bytes b = 1 {size}; {more} }}"
        )))
    };
    let (live, files) = (with(9, "", "bool gone = 2;"), with(5, "[@size = 8]", "bool new = 3;"));
    assert_eq!(files.keeping(&live, |_| Keep::Sizes), with(9, "", "bool new = 3;"));
    assert_eq!(files.keeping(&live, |_| Keep::Everything), with(9, "", "bool gone = 2; bool new = 3;"));
    assert_eq!(files.keeping(&live, |_| Keep::Nothing), files);
}

#[test]
fn a_shared_type_keeps_a_field_only_for_the_tables_that_keep() {
    let with = |item: &str, own: &str| {
        let all = tables([
            ("a", "Item i = 2;"),
            ("b", "Item i = 2;"),
            ("c", "Item i = 2;"),
            ("d", &format!("Item i = 2; {own}")),
            ("e", own),
        ]);
        compiled(&format!("{all} message Item {{ {item} }}"))
    };
    let (live, files) = (with("bool x = 1;", "bytes y = 3;").schema, with("", "bytes y = 3 [@size = 8];"));
    let target = files
        .schema
        .keeping(&live, |table| if ["b", "d"].contains(&table) { Keep::Sizes } else { Keep::Everything });
    let uploads = uploads(&files, &target);
    assert_eq!(uploads.iter().map(|upload| upload.tables.concat()).collect::<Vec<_>>(), ["b", "ace", "d"]);
    assert_eq!(uploads[0].files[0].name, "v7_a");
    let plan = compare(&live, &read_back(&uploads));
    assert_eq!(plan.changes().iter().map(|change| &change.table).collect::<Vec<_>>(), ["b", "d"]);
}

#[test]
fn nothing_incompatible_is_hidden_by_keeping() {
    let live = schema(&table("required bool r = 2; optional A m = 3; message A { optional bool x = 1; }"));
    let files = schema(&table("optional B m = 3; message B {} /* required */"));
    assert_eq!(files.keeping(&live, |_| Keep::Everything), files);
    assert_eq!(rules(&compare(&live, &files)), ["field-retyped", "required-field-removed"]);
}

#[test]
fn a_schema_in_format_1_can_be_kept() {
    for (members, rest) in [("E e = 2; enum E { A = 0; }", ""), ("optional E e = 2;", "required bool r = 3;")]
    {
        let more = if rest.is_empty() { "" } else { "enum E { A = 1; }" };
        let live = in_format_1(&(table(&format!("{members} {rest}")) + more));
        check_laws(&live, &compiled(&table(rest)), members);
    }
}

#[test]
fn what_cannot_stand_beside_the_files_is_invalid() {
    let fields = |from: usize| (from..from + 200).map(|n| format!("bool f{n} = {n};")).collect::<String>();
    for (live, files, cause) in [
        (fields(2), fields(300), "400 value fields"),
        ("E e = 2; enum E { A = 0; }".into(), "F f = 3; enum F { A = 0; }".into(), "A is already defined"),
    ] {
        let files = compiled(&table(&files));
        let target = files.schema.keeping(&schema(&table(&live)), |_| Keep::Everything);
        assert!(files.uploads(&target, &["t"], "").unwrap_err().to_string().contains(cause), "{cause}");
    }
}
