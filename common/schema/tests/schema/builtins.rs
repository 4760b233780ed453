//! The built-in files and protobuf's own options, held to `protoc`'s.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::Path,
    process::Command,
};

use tcaplus_schema::{Found, Keys, Schema, compare, compile};

use crate::support::{errors, files, schema, table};

const OURS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/builtin");
const PROTOCS: &str = "/usr/include";

/// The paths by which the files below `root` are imported.
fn well_known(root: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(Path::new(root).join("google/protobuf")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".proto")).map(|name| format!("google/protobuf/{name}")).collect()
}

/// What `protoc` reads in a file, a fact a line and in no order, without options and reservations.
fn facts(root: &str, path: &str) -> BTreeSet<String> {
    let set = tempfile::NamedTempFile::new().unwrap();
    let compiled = Command::new("protoc").args(["-I", root, path, "-o"]).arg(set.path()).status();
    assert!(compiled.expect("protoc is installed").success(), "{path}");
    let decode = ["--decode=google.protobuf.FileDescriptorSet", "google/protobuf/descriptor.proto"];
    let text = Command::new("protoc").args(decode).stdin(File::open(&set).unwrap()).output().unwrap().stdout;

    let (mut facts, mut blocks) = (BTreeSet::new(), Vec::<String>::new());
    for line in String::from_utf8(text).unwrap().lines().map(str::trim) {
        if let Some(kind) = line.strip_suffix(" {") {
            blocks.push(kind.to_owned());
        } else if line == "}" {
            blocks.pop();
        } else if !line.starts_with("default_value")
            && !blocks.iter().any(|kind| kind == "options" || kind == "reserved_range")
        {
            if let Some(name) = line.strip_prefix("name:") {
                blocks.last_mut().unwrap().push_str(name);
            }
            facts.insert(format!("{} {line}", blocks.join(" ")));
        }
    }
    facts
}

#[test]
#[ignore = "needs protoc 3.21 and its google/protobuf files"]
fn protoc_has_the_same_built_in_files() {
    assert_eq!(well_known(OURS), well_known(PROTOCS));
    for path in well_known(PROTOCS) {
        let (ours, protocs) = (facts(OURS, &path), facts(PROTOCS, &path));
        assert!(ours.len() > 3, "{path}");
        assert_eq!(ours.symmetric_difference(&protocs).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
#[ignore = "needs protoc 3.21 and its google/protobuf files"]
fn protoc_takes_the_same_values_for_its_own_options() {
    const PLACES: [(&str, &str); 7] = [
        ("FileOptions", "option $;"),
        ("MessageOptions", "message M { option $; }"),
        ("FieldOptions", "message M { optional int64 a = 1 [$]; }"),
        ("EnumOptions", "enum E { option $; A = 0; }"),
        ("EnumValueOptions", "enum E { A = 0 [$]; }"),
        ("ServiceOptions", "service S { option $; }"),
        ("MethodOptions", "message M {} service S { rpc R(M) returns (M) { option $; } }"),
    ];
    let facts = facts(PROTOCS, "google/protobuf/descriptor.proto");
    let folder = tempfile::tempdir().unwrap();
    let mut disputed = Vec::new();
    for (options, template) in PLACES {
        let names = |kind: &str| -> Vec<&str> {
            let inside = format!("message_type \"{options}\" {kind} ");
            let named = facts.iter().filter(|fact| fact.contains(&inside));
            named.filter_map(|fact| Some(fact.split_once(" name: ")?.1.trim_matches('"'))).collect()
        };
        let values = [vec!["true", "'text'", "1", "BANANA"], names("enum_type")].concat();
        assert!(!names("field").is_empty(), "{options}");
        for name in names("field").into_iter().filter(|&name| name != "map_entry") {
            for value in &values {
                let text = template.replace('$', &format!("{name} = {value}"));
                fs::write(folder.path().join("a.proto"), &text).unwrap();
                let protoc =
                    Command::new("protoc").args(["-o", "a.pb", "a.proto"]).current_dir(&folder).output();
                if protoc.unwrap().status.success() != compile(&files([("a.proto", &text)])).is_ok() {
                    disputed.push(text);
                }
            }
        }
    }
    assert_eq!(disputed, [""; 0]);
}

#[test]
fn every_built_in_file_can_be_imported() {
    let paths = well_known(OURS);
    assert_eq!(paths.len(), 11);
    for path in paths {
        assert_eq!(Keys::default().find(&path), Found::WellKnown);
        assert!(compile(&files([("a.proto", format!("import '{path}';"))])).is_ok(), "{path}");
    }
}

#[test]
fn the_options_of_later_releases_are_checked_too() {
    let with = |options: &str| {
        let ranges = "extensions 9 [verification = DECLARATION, declaration = { number: 9 }];";
        files([("a.proto", format!("message M {{ optional int32 a = 1 [{options}]; {ranges} }}"))])
    };
    let valid = "retention = RETENTION_SOURCE, targets = TARGET_TYPE_FILE, targets = TARGET_TYPE_ENUM";
    assert!(compile(&with(valid)).is_ok());
    assert!(errors(&with("targets = BANANA")).contains("takes one of TARGET_TYPE_UNKNOWN"));
}

/// Clusters hold this string, and another schema from the same file would alter their tables.
#[test]
fn built_in_types_keep_their_recorded_form() {
    let imports: String = well_known(OURS).iter().map(|path| format!("import '{path}';")).collect();
    let types = "Any Api Method Mixin FileDescriptorSet FieldOptions Duration Empty FieldMask SourceContext \
                 Struct Timestamp Type Field Enum EnumValue Option Syntax DoubleValue FloatValue Int64Value \
                 UInt64Value Int32Value UInt32Value BoolValue StringValue BytesValue";
    let fields: String =
        types.split(' ').zip(2..).map(|(ty, n)| format!("google.protobuf.{ty} f{n} = {n};")).collect();
    let recorded = include_str!("builtins.schema").trim();
    assert_eq!(
        compare(&Schema::decode(recorded).unwrap(), &schema(&(imports + &table(&fields)))).changes(),
        []
    );
}
