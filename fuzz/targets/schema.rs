//! Compiles two versions of a schema and compares them. `@@` parts the versions, and `@` the files.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tcaplus_schema::{Compiled, Files, Keep, Schema, Table, compare, compile, imports, may_declare_table};

fuzz_target!(|input: &[u8]| {
    let middle = input.windows(2).position(|pair| pair == b"@@").unwrap_or(input.len());
    let (old, new) = (compiled(&input[..middle]), compiled(input.get(middle + 2..).unwrap_or_default()));
    if let (Some(old), Some(new)) = (old, new) {
        check_files(&old, &new);
        let (old, new) = (old.schema, new.schema);
        check_change(&old, &new);
        check_change(&new, &new.succeeding(&old));
        check_change(&new.succeeding(&old), &old);
    }
});

fn compiled(input: &[u8]) -> Option<Compiled> {
    let names =
        ["a.proto", "b.proto", "c.PROTO", "tcaplusservice.optionv1.proto", "x__b.proto"].map(String::from);
    let files: Files = names.into_iter().zip(input.split(|&b| b == b'@').map(<[u8]>::to_vec)).collect();
    let is_picked = files.iter().any(|(_, bytes)| may_declare_table(bytes));
    for (name, bytes) in files.iter() {
        assert!(imports(name, bytes).iter().all(|import| import.location.file == name));
    }
    match compile(&files) {
        Ok(compiled) => {
            assert_eq!(Schema::decode(&compiled.schema.encode()).as_ref(), Ok(&compiled.schema));
            assert_eq!(compare(&compiled.schema, &compiled.schema).changes(), []);
            assert!(is_picked || compiled.schema.tables().is_empty());
            check_upload(&compiled);
            Some(compiled)
        }
        Err(invalid) => {
            let text = invalid.to_string();
            assert!(!text.is_empty() && !text.contains(char::is_control), "{text:?}");
            None
        }
    }
}

fn check_upload(compiled: &Compiled) {
    let tables: Vec<_> = compiled.schema.tables().iter().map(Table::name).collect();
    let needs_own_options = compiled.warnings.iter().any(|warning| warning.message.contains("your copy"));
    if !tables.is_empty() && !needs_own_options {
        let files = compiled
            .uploads(&compiled.schema, &tables, "up_")
            .expect("nothing is kept")
            .remove(0)
            .files
            .into_iter();
        let files = files.map(|file| (file.name + ".proto", file.text.into_bytes())).collect();
        assert_eq!(compile(&files).expect("an upload compiles").schema, compiled.schema);
    }
}

fn check_files(old: &Compiled, new: &Compiled) {
    let plan = compare(&old.schema, &new.schema);
    let target = new.schema.keeping(&old.schema, |_| Keep::Everything);
    assert_eq!(Schema::decode(&target.encode()).as_ref(), Ok(&target));
    _ = new.uploads(&target, &target.tables().iter().map(Table::name).collect::<Vec<_>>(), "up_");
    for change in plan.changes() {
        _ = (target.has(change, &new.schema), new.schema.succeeding(&old.schema).had(change));
    }
    assert!(plan.changes().iter().all(|change| new.locate(change).or_else(|| old.locate(change)).is_some()));
}

fn check_change(old: &Schema, new: &Schema) {
    let plan = compare(old, new);
    assert!(plan.changes().iter().all(|change| !change.message.contains(char::is_control)));

    let copies = vec![old.clone(); old.tables().len()];
    let gathered = Schema::gather(copies.iter().zip(old.tables().iter().map(Table::name)));
    assert_eq!(compare(&gathered, new), plan);

    let next = new.succeeding(old);
    assert_eq!(new.succeeding(&next), next);
    assert_eq!(next.succeeding(old), next);
    assert_eq!(Schema::decode(&next.encode()), Ok(next));
}
