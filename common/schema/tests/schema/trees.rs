//! Folders in keys, and picking a schema out of a tree.

use std::collections::HashMap;

use tcaplus_schema::{Found, KeyError, Keys, compile, imports, key_of, may_declare_table, path_of};

use crate::support::{errors, files, schema, schema_of, source, table, upload};

fn item(package: &str, ty: &str) -> String {
    format!("syntax = 'proto3'; package {package}; message Item {{ {ty} count = 1; }}")
}

#[test]
fn a_path_that_cannot_become_a_key_names_why() {
    let ambiguous = |other: &str| KeyError::Ambiguous(other.to_owned());
    for (path, cause) in [
        ("邮件/a.proto", KeyError::Character('邮')),
        ("my mail/a.proto", KeyError::Character(' ')),
        (r"mail\a.proto", KeyError::Character('\\')),
        (&format!("{}/a.proto", "m".repeat(245)), KeyError::TooLong(254)),
        ("/a.proto", KeyError::NotBelowRoot),
        ("a/../b.proto", KeyError::NotBelowRoot),
        ("..data/b.proto", KeyError::NotBelowRoot),
        ("a__b.proto", ambiguous("a/b.proto")),
        ("a_/b.proto", ambiguous("a/_b.proto")),
    ] {
        assert_eq!(key_of(path), Err(cause), "{path}");
    }
    assert_eq!(key_of("a/_b.proto").unwrap(), "a___b.proto");
    assert_eq!(key_of(&format!("{}/a.proto", "m".repeat(244))).unwrap().len(), 253);
}

#[test]
fn no_two_paths_share_a_key_and_no_key_leaves_the_root() {
    let mut paths = HashMap::new();
    for number in 0..4_usize.pow(7) {
        let text: String = (0..7).map(|place| ['a', '_', '/', '.'][number >> (2 * place) & 3]).collect();
        if let Ok(key) = key_of(&text) {
            assert_eq!(path_of(&key), text);
            assert_eq!(paths.insert(key, text.clone()), None);
        }
        if !text.contains('/') {
            assert!(path_of(&text).split('/').all(|part| !["", ".", ".."].contains(&part)), "{text}");
        }
    }
    assert!(paths.len() > 1000);
}

#[test]
fn an_import_finds_the_key_of_its_path_before_its_base_name() {
    let options = "vendor__tcaplusservice.optionv1.proto";
    let keys = Keys::from_iter(["mail__types.PROTO", "types.proto", "a___b.proto", "x__y.proto", options]);
    for (path, found) in [
        ("mail/types.proto", Found::Key("mail__types.PROTO")),
        (r".\mail\types.proto", Found::Key("mail__types.PROTO")),
        ("types.proto", Found::Key("types.proto")),
        ("game/mail/types.proto", Found::BaseName("types.proto")),
        ("../mail/types.proto", Found::BaseName("types.proto")),
        ("a/_b.proto", Found::Key("a___b.proto")),
        ("a_/b.proto", Found::Nothing),
        ("x__y.proto", Found::Key("x__y.proto")),
        ("old/x__y.proto", Found::BaseName("x__y.proto")),
        ("y.proto", Found::Nothing),
        ("vendor/tcaplusservice.optionv1.proto", Found::Options { copy: Some(options) }),
        ("tcaplusservice.optionv1.proto", Found::Options { copy: None }),
    ] {
        assert_eq!(keys.find(path), found, "{path}");
    }
}

#[test]
fn files_of_one_base_name_compile_upload_and_read_back() {
    let members = table("mail.Item a = 2; guild.Item b = 3;");
    let compiled = compile(&files([
        ("t.proto", source(&format!("import 'mail/types.proto'; import 'guild/types.proto'; {members}"))),
        ("mail__types.proto", item("mail", "int32")),
        ("guild__types.proto", item("guild", "string")),
        ("types.proto", item("unrelated", "bool")),
    ]))
    .unwrap();
    assert_eq!(compiled.warnings, []);

    let upload = upload(&compiled, "v7_");
    let names: Vec<_> = upload.iter().map(|file| &file.name).collect();
    assert_eq!(names, ["v7_guild__types", "v7_mail__types", "v7_t"]);
    let again = schema_of(&files(upload.into_iter().map(|file| (file.name + ".proto", file.text))));
    assert_eq!(again, compiled.schema);
}

/// A warning would change the status of resources that have always worked so.
#[test]
fn a_flat_key_is_found_without_a_warning() {
    for (path, key) in [("common/item.proto", "item.proto"), ("common/my__item.proto", "my__item.proto")] {
        let text = source(&format!("import '{path}'; {}", table("p.Item a = 2;")));
        assert_eq!(compile(&files([("t.proto", text), (key, item("p", "int32"))])).unwrap().warnings, []);
    }
}

#[test]
fn a_vendored_well_known_file_stands_for_the_built_in_one() {
    let body = format!("import 'google/protobuf/empty.proto'; {}", table("google.protobuf.Empty e = 2;"));
    let copy = "package google.protobuf; message Empty {}";
    let tree = files([("a.proto", &*source(&body)), ("vendor__google__protobuf__empty.proto", copy)]);
    assert_eq!(schema_of(&tree), schema(&body));
}

#[test]
fn a_failed_import_speaks_of_folders_only_in_a_tree() {
    let beside =
        |key: &str, path: &str| errors(&files([("a.proto", &*format!("import '{path}';")), (key, "")]));
    assert!(beside("b.proto", "mail/types.proto").ends_with(r#"there is no file named "types.proto""#));
    assert!(beside("x__b.proto", "mail/types.proto").ends_with(r#""types.proto" or "mail__types.proto""#));
    assert!(beside("mail__types.proto", "types.proto").ends_with(r#"the root, as in "mail/types.proto""#));
}

#[test]
fn a_table_is_picked_however_broken_its_file_is() {
    let clean = source(&table(""));
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let texts = [
        format!("/* {clean}"),
        format!("// note\r{clean}"),
        format!("edition = '2023'; }} {clean}"),
        clean.replace("option (", "\"option ("),
        clean.replace("option (", "# option ("),
        clean.replace("option (", "opton ("),
        clean.replace("tcaplus_primary_key", "TCAPLUS_PRIMARY_KEY"),
        clean.replace("tcaplus_primary_key", "tcaplus_primarykey"),
        clean.replace("tcaplus_primary_key", "primary_key"),
    ];
    for text in texts {
        assert!(may_declare_table(text.as_bytes()), "{text}");
    }
    assert!(may_declare_table(&utf16(&clean)) && may_declare_table(&utf16(&format!("\u{feff}{clean}"))));
    // Whichever byte is lost, something is left that gives the table away.
    for lost in 0..clean.len() {
        assert!(may_declare_table([&clean[..lost], &clean[lost + 1..]].concat().as_bytes()), "{lost}");
    }
}

#[test]
fn a_file_that_only_mentions_the_service_is_not_picked() {
    for text in [
        include_str!("options.proto"),
        &source("message Item { string name = 1 [@size = 8]; }"),
        &source(&format!("// {}", table(""))),
        "package tcaplus_admin; option go_package = 'x/tcaplus'; message Get { string tcaplus_table = 1; } {",
    ] {
        assert!(!may_declare_table(text.as_bytes()), "{text}");
    }
}

#[test]
fn imports_are_listed_with_their_places_despite_errors() {
    let text = "message { # \n// import 'no.proto';\nimport public 'a/' \"b.proto\"\r\n  import weak '\\x63.proto';\
                message M { int32 import = 1; }";
    let found = imports("x.proto", text.as_bytes());
    let found: Vec<_> = found.iter().map(|i| (&*i.path, i.location.line, i.location.column)).collect();
    assert_eq!(found, [("a/b.proto", 3, 15), ("c.proto", 4, 15)]);
}
