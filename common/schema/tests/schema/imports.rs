//! Imports between the files of a ConfigMap, and the files that are uploaded.

use tcaplus_schema::{Schema, compile};

use crate::support::{IMPORT, errors, files, schema, schema_of, source, table, upload};

const OPTIONS_COPY: &str = include_str!("options.proto");
const ITEM: &str = "syntax = \"proto3\"; message Item { int32 count = 1; }";

fn importing(path: &str) -> String {
    source(&format!("import \"{path}\"; {}", table("Item item = 2;")))
}

#[test]
fn an_import_finds_its_file_by_name() {
    let expected = schema(&(table("Item item = 2;") + "message Item { int32 count = 1; }"));
    for path in ["item.proto", "common/item.proto", "../item.proto", r"common\\item.proto"] {
        assert_eq!(
            schema_of(&files([("a.proto", &*importing(path)), ("item.PROTO", ITEM)])),
            expected,
            "{path}"
        );
    }
}

#[test]
fn one_file_cannot_stand_for_two() {
    let with = |path: &str| {
        files([
            ("a.proto", importing("x/item.proto")),
            ("b.proto", format!("import '{path}';")),
            ("item.proto", ITEM.into()),
        ])
    };
    assert!(compile(&with("game/x/item.proto")).is_ok());
    assert!(errors(&with("y/item.proto")).contains("cannot both be item.proto"));
    assert!(errors(&files([("a.proto", ""), ("a.PROTO", "")])).contains("has the same name"));
}

#[test]
fn only_public_imports_pass_names_on() {
    let through = |import: &str| {
        files([
            ("a.proto", importing("b.proto")),
            ("b.proto", format!("{import} 'c.proto';")),
            ("c.proto", ITEM.into()),
        ])
    };
    assert!(compile(&through("import public")).is_ok());
    assert!(errors(&through("import")).ends_with("type Item needs an import of c.proto"));
}

#[test]
fn only_a_lite_file_can_import_one() {
    let lite = "option optimize_for = LITE_RUNTIME;";
    let importer =
        |option: &str| files([("a.proto", &*format!("import 'b.proto'; {option}")), ("b.proto", lite)]);
    assert!(compile(&importer(lite)).is_ok());
    assert!(
        errors(&importer("")).ends_with("b.proto sets optimize_for = LITE_RUNTIME, so this file must too")
    );
}

#[test]
fn a_cycle_is_reported_once() {
    let cycle = files([("a.proto", "import public 'b.proto';"), ("b.proto", "import public 'a.proto';")]);
    assert_eq!(
        errors(&cycle),
        "b.proto:1:15: imports form a cycle: a.proto leads to b.proto, which imports it here"
    );
}

#[test]
fn a_broken_file_does_not_blame_those_that_import_it() {
    let errors = errors(&files([("a.proto", &*importing("item.proto")), ("item.proto", "message Item {")]));
    assert_eq!(errors, "item.proto:1:15: expected \"}\", but the file ends");
}

#[test]
fn a_copy_of_the_options_file_is_fine_under_any_name() {
    for name in ["tcaplusservice.optionv1.proto", "options.proto"] {
        let text = source(&table("")).replace("tcaplusservice.optionv1.proto", &format!("vendor/{name}"));
        let compiled = compile(&files([("a.proto", &*text), (name, OPTIONS_COPY)])).unwrap();
        assert_eq!(compiled.schema, schema(&table("")));
        assert!(matches!(&upload(&compiled, "")[..], [file] if file.text == source(&table(""))));
    }
}

#[test]
fn what_only_a_copy_of_the_options_file_holds_is_not_lost_in_silence() {
    let name = "tcaplusservice.optionv1.proto";
    let compiled =
        compile(&files([("a.proto", &*source(&table("option @later = 'x';"))), (name, OPTIONS_COPY)]));
    assert!(compiled.unwrap().warnings[0].message.contains("only in your copy"));
    assert!(errors(&files([(name, format!("{OPTIONS_COPY} message M {{}}"))])).contains("M would be lost"));
}

#[test]
fn an_upload_holds_what_its_tables_need_and_compiles_to_them() {
    let item = "\u{feff}syntax = 'proto3';\r\nimport 'google/protobuf/timestamp.proto'; import public 'deep/' 'base.proto';\r\n\
                message Item { google.protobuf.Timestamp at = 1; Base base = 2; }";
    let compiled = compile(&files([
        ("a.proto", importing("common/item.proto").as_str()),
        ("base.proto", "message Base {}"),
        ("item.PROTO", item),
        ("other.proto", &source(&table("").replace("message t", "message other"))),
        ("timestamp.proto", "package google.protobuf; message Timestamp {}"),
    ]))
    .unwrap();

    let upload = upload(&compiled, "v7_");
    assert_eq!(upload.iter().map(|file| &file.name).collect::<Vec<_>>(), ["v7_a", "v7_base", "v7_item"]);
    assert!(upload[0].text.contains(IMPORT) && upload[0].text.contains("import \"v7_item.proto\";"));
    assert!(upload[2].text.starts_with(
        "syntax = 'proto3';\nimport \"google/protobuf/timestamp.proto\"; import public \"v7_base.proto\";\n"
    ));
    let again = schema_of(&files(upload.into_iter().map(|file| (file.name + ".proto", file.text))));
    assert_eq!(again, Schema::gather([(&compiled.schema, "t")]));
    assert_eq!(compiled.uploads(&compiled.schema, &["absent"], ""), Ok(vec![]));
}
