//! Public table files against what `protoc` reads in them.
//!
//! `TCAPLUS_CORPUS` names a folder with one subfolder for each ConfigMap, and `expected.json`.

use std::{collections::BTreeMap, env, fs, path::Path};

use serde_json::{Value, json};
use tcaplus_schema::{Compiled, Files, Invalid, Keep, Schema, Table, Verdict, compare, compile};

const SAFE_CHANGES: [(&str, &str); 3] = [
    ("embedded-api-before", "embedded-api-after"),
    ("go-sdk", "go-sdk-2022-01"),
    ("go-examples-2021-03", "go-examples"),
];

fn compile_folder(folder: &Path) -> Result<Compiled, Invalid> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    compile(
        &entries
            .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
            .collect(),
    )
}

fn check_tables(folder: &str, compiled: &Compiled, expected: &[&Value]) {
    let tables = expected.iter().flat_map(|file| file["tables"].as_array().into_iter().flatten());
    let mut expected: Vec<_> = tables.map(|t| json!([t["name"], t["type"], t["keys"]])).collect();
    expected.sort_by_key(|table| table[0].as_str().map(str::to_owned));
    let tables = compiled.schema.tables();
    let found: Vec<_> =
        tables.iter().map(|t| json!([t.name(), t.kind().to_string(), t.primary_key()])).collect();
    assert_eq!(found, expected, "{folder}");

    check_uploads(folder, compiled, &compiled.schema);

    let warns_of_an_index = compiled.warnings.iter().any(|warning| warning.message.contains("in index"));
    assert_eq!(warns_of_an_index, folder == "protoc-gen-go-orm", "{folder}");
}

fn check_uploads(folder: &str, compiled: &Compiled, target: &Schema) {
    let tables: Vec<_> = target.tables().iter().map(Table::name).collect();
    let uploads = compiled.uploads(target, &tables, "up_").expect(folder);
    assert_eq!(uploads.iter().map(|upload| upload.tables.len()).sum::<usize>(), tables.len(), "{folder}");
    for upload in uploads {
        let files: Files =
            upload.files.into_iter().map(|file| (file.name + ".proto", file.text.into_bytes())).collect();
        let only =
            |schema: &Schema| Schema::gather(upload.tables.iter().map(|table| (schema, table.as_str())));
        assert_eq!(only(&compile(&files).unwrap().schema), only(target), "{folder}");
    }
}

/// Every table keeps one more field, so that all of them are rendered.
fn check_rendering(folder: &Path, compiled: &Compiled) {
    let grown = fs::read_dir(folder).unwrap().map(Result::unwrap).map(|file| {
        let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        let sets_key = |rest: &str| {
            rest.trim_start().starts_with('(')
                && rest.split(')').next().unwrap().contains("tcaplus_primary_key")
        };
        let mut grown = text.clone();
        for (at, word) in text.rmatch_indices("option") {
            if sets_key(&text[at + word.len()..]) {
                grown.insert_str(at, "repeated bool kept_here = 18999; ");
            }
        }
        (file.file_name().into_string().unwrap(), grown.into_bytes())
    });
    let name = folder.display().to_string();
    let live = compile(&grown.collect()).expect(&name).schema;
    let target = compiled.schema.keeping(&live, |_| Keep::Everything);
    assert_eq!(compare(&target, &compiled.schema).changes().len(), target.tables().len(), "{name}");
    assert_eq!(target, live, "{name}");
    check_uploads(&name, compiled, &target);
}

#[test]
#[ignore = "needs the folder of public table files that TCAPLUS_CORPUS names"]
fn corpus() {
    let root = env::var_os("TCAPLUS_CORPUS").expect("TCAPLUS_CORPUS is set");
    let root = Path::new(&root);
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(root.join("expected.json")).unwrap()).unwrap();
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, file) in &expected {
        folders.entry(path.split_once('/').unwrap().0).or_default().push(file);
    }
    assert!(!folders.is_empty());

    for (folder, files) in folders {
        let result = compile_folder(&root.join(folder));
        if files.iter().all(|file| file["protoc"] == "ok") {
            let compiled = result.expect(folder);
            check_tables(folder, &compiled, &files);
            check_rendering(&root.join(folder), &compiled);
        } else {
            assert!(
                result.expect_err(folder).diagnostics[0].to_string().contains(".proto:4:29: "),
                "{folder}"
            );
        }
    }
    for (before, after) in SAFE_CHANGES {
        let [old, new] = [before, after].map(|folder| compile_folder(&root.join(folder)).unwrap().schema);
        assert_eq!(compare(&old, &new).verdict(), Verdict::Safe, "{before}");
        assert_eq!(compare(&new, &old).verdict(), Verdict::NeedsApproval, "{after}");
        let reverted = compile_folder(&root.join(before)).unwrap();
        check_uploads(before, &reverted, &old.keeping(&new, |_| Keep::Everything));
    }
}
