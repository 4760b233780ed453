//! JSON text as the store keeps it. Compressed, it takes about half the memory, and far less with a long history.

use std::rc::Rc;

use lz4_flex::block::{compress_with_dict, decompress_with_dict};
use serde::de::DeserializeOwned;

/// What most resources have in common. It only makes them smaller, and is stored nowhere.
const COMMON: &str = concat!(
    r#"{"configMapRef":{"name":""},"configMapTemplate":{"data":{".proto":"syntax = \"proto3\";\nimport "#,
    r#"\"tcaplusservice.optionv1.proto\";\nmessage  {\n  option (tcaplusservice.tcaplus_primary_key) = \""#,
    r#"{"appliedDigest":"sha256:","conditions":[{"lastTransitionTime":"20","message":"Accepted 1 table. Without "#,
    r#"spec.target no database is called.","observedGeneration":1,"reason":"Accepted","status":"True","type":"Ready"}],"#,
    r#""configMap":"","history":[{"appliedAt":"20","changeCount":1,"changes":[{"message":"table "#,
    r#" is added","rule":"table-added","table":""}],"digest":"sha256:"}],"observedGeneration":1,"record":"v3;v2:"#,
    r#";;;{\"timeline\":{\"since\":17,\"stamps\":[[\"\",[],17,\"Changed\"]]}}","#,
    r#""sourceDigest":"sha256:","tableCount":1,"tables":[{"name":"","primaryKey":["id"],"type":"GENERIC"}]}"#,
);

#[derive(Clone, Debug)]
pub(crate) struct Packed {
    bytes: Rc<[u8]>,
    /// Of the text.
    size: usize,
}

impl Packed {
    pub fn new(json: &str) -> Self {
        Self { bytes: compress_with_dict(json.as_bytes(), COMMON.as_bytes()).into(), size: json.len() }
    }

    pub fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let json =
            decompress_with_dict(&self.bytes, self.size, COMMON.as_bytes()).expect("it was compressed here");
        serde_json::from_slice(&json)
    }
}
