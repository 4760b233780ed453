//! Decodes a recorded schema, and uses whatever is accepted.

#![no_main]

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use libfuzzer_sys::fuzz_target;
use tcaplus_schema::{Keep, Schema, Table, compare};

fuzz_target!(|input: &[u8]| {
    _ = Schema::decode(&String::from_utf8_lossy(input));
    let decode = |bytes: &[u8]| {
        let body = STANDARD_NO_PAD.encode(bytes);
        ["v1", "v1z", "v2", "v2z"].iter().find_map(|format| Schema::decode(&format!("{format}:{body}")).ok())
    };
    let schemas: Vec<_> = input.split(|&b| b == b'@').take(2).filter_map(decode).collect();
    for old in &schemas {
        assert_eq!(Schema::decode(&old.encode()).as_ref(), Ok(old));
        for new in &schemas {
            for change in compare(old, new).changes() {
                _ = (old.has(change, new), old.had(change));
            }
            _ = new.keeping(old, |_| Keep::Everything).with_reserved_of(old).memory_digest();
            let next = new.succeeding(old);
            assert_eq!(Schema::decode(&next.encode()), Ok(next));
        }
    }
    let tables = schemas
        .iter()
        .flat_map(|schema| schema.tables().iter().map(Table::name).map(move |name| (schema, name)));
    let gathered = Schema::gather(tables);
    assert_eq!(Schema::decode(&gathered.encode()), Ok(gathered));
});
