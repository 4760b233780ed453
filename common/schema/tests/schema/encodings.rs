//! Files as people save them.

use tcaplus_schema::{Files, compile, limits};

use crate::support::{errors, files, schema, schema_of, source, table, upload};

const ADVICE: &str = "; save the file as UTF-8";

fn clean() -> String {
    format!("// 玩家表\n{}\n", source(&table("\n// 金币\noptional string title = 2 [default = \"新癨\"];\n")))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn gbk(text: &str) -> Files {
    files([("a.proto", encoding_rs::GBK.encode(text).0)])
}

/// What the service is given for table `t`, as it is read back.
fn uploaded(original: &Files) -> Files {
    let upload = upload(&compile(original).unwrap(), "").into_iter();
    files(upload.map(|file| (file.name + ".proto", file.text)))
}

fn saved(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{text}");
    vec![
        ("BOM", marked.clone().into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("Ctrl-Z", format!("{text}\x1a").into()),
        ("UTF-16LE", utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("a GBK comment", [text.as_bytes(), b"// \xcd\xe6\xbc\xd2\n"].concat()),
    ]
}

#[test]
fn every_encoding_gives_the_same_schema() {
    let expected = schema_of(&files([("a.proto", clean())]));
    assert_eq!(expected.tables().len(), 1);
    for (how, bytes) in saved(&clean()) {
        assert_eq!(
            schema_of(&files([("A.PROTO", bytes), ("README.md", b"# no".to_vec())])),
            expected,
            "{how}"
        );
    }
}

#[test]
fn every_encoding_gives_the_same_position() {
    for (how, bytes) in saved("// 一\n\n/* 二 */ message {}\n") {
        assert!(errors(&files([("a.proto", bytes)])).starts_with("a.proto:3:17: "), "{how}");
    }
}

#[test]
fn comments_in_any_other_encoding_are_passed_over() {
    let latin1 = [b"/* caf\xe9*/ // \xff\n", source(&table("")).as_bytes()].concat();
    assert_eq!(schema_of(&files([("a.proto", latin1)])).tables().len(), 1);
}

#[test]
fn gbk_does_no_harm_where_no_table_depends_on_it() {
    // In GBK, the second byte of 癨 is a backslash, and those of 亄 and 亇 are braces.
    let text = source(&format!(
        "option java_package = '玩家'; /* 癨*/ message Rpc {{ optional string s = 1 [default = '玩家']; }} // 癨\n{}",
        table(
            "// 亄\n required string a = 2 [@desc = \"说明\\\"金币\\\"\"]; /*亇*/ optional string b = 3 [default = 'x' /* 甲 */ 'y'];"
        )
    ));
    let expected = schema_of(&files([("a.proto", &text)]));
    assert_eq!(compile(&gbk(&text)).unwrap().warnings, []);
    assert_eq!(schema_of(&gbk(&text)), expected);
    assert_eq!(schema_of(&uploaded(&gbk(&text))), expected);
}

#[test]
fn gbk_that_would_reach_a_table_is_refused_on_its_line() {
    for member in [
        "optional string a = 2 [default = '玩家'];",
        "optional bytes a = 2 [default = 'x' '玩家'];",
        "optional M m = 2; message M { optional string a = 1 [default = '玩家']; }",
        "option @index = '索引(id)';",
        "option @cipher_md5 = '密码';",
        // These are valid UTF-8 too, for other characters.
        "optional string a = 2 [default = '未知'];",
        "optional string a = 2 [default = 'VIP小'];",
        "optional string a = 2 [default = '猫'];",
        // And these break the syntax.
        "string a = 2 [@desc = '癨'];",
        "string a = 2 [@desc = '癨字'];",
        "string a = 2 [@desc = '癨', json_name = 'b'];",
        "string a = 2；",
    ] {
        let errors = errors(&gbk(&source(&table(&format!("// 玩家\n{member}\n")))));
        assert!(errors.starts_with("a.proto:3:") && errors.ends_with(ADVICE), "{member}: {errors}");
    }
}

#[test]
fn a_comment_in_another_encoding_leaves_a_default_as_it_is() {
    for default in ["玩家", "café", "甲·乙", "😀", r"\xcd\xe6"] {
        let body = table(&format!("optional bytes a = 2 [default = '{default}'];"));
        let mixed = files([("a.proto", [b"// \xcd\xe6\xbc\xd2\n", source(&body).as_bytes()].concat())]);
        assert_eq!(schema_of(&mixed), schema(&body), "{default}");
        assert_eq!(schema_of(&uploaded(&mixed)), schema(&body), "{default}");
    }
}

#[test]
fn a_utf8_file_may_have_any_default() {
    let original = files([("a.proto", source(&table("optional string a = 2 [default = 'δ\u{fffd}'];")))]);
    assert_eq!(uploaded(&original), original);
}

#[test]
fn a_file_full_of_gbk_comments_is_small_enough_to_read_back() {
    let original =
        gbk(&format!("{} // {}", source(&table("")), "玩家".repeat(limits::SOURCE_BYTES / 4 - 100)));
    assert_eq!(schema_of(&uploaded(&original)), schema(&table("")));
}

#[test]
fn utf16_without_a_mark_is_refused_once() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            errors(&files([("a.proto", utf16(&clean(), order))])),
            format!(
                "a.proto:1:1: this file has zero bytes, as UTF-16 without a byte order mark does{ADVICE}"
            )
        );
    }
}

#[test]
fn the_digest_is_what_a_shell_computes() {
    // ls *.proto | LC_ALL=C sort | xargs sha256sum | sha256sum
    let files = files([("a.proto", "one\r\n"), ("B.proto", ""), ("notes.txt", "ignored")]);
    assert_eq!(files.digest(), "sha256:173233454121cdbc36dff8b6c711102368b18dc82de71c69194ed5fda1f07885");
    assert_eq!(files.size(), 5);
}
