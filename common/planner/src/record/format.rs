//! The record as text: `v3;IN FORCE;FORMER;DECLARED;FACTS`. This is stored data.
//!
//! The schemas are as [`Schema::encode`] writes them, or empty. The facts are JSON, or if long, its deflated base64.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD as BASE64};
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use tcaplus_schema::{DecodeError, Schema};

use super::{Facts, Record};

const VERSION: u32 = 3;
/// Below this, setting up the compressor costs more time than the bytes are worth.
const DEFLATE_FROM_BYTES: usize = 1024;
const MOST_FACTS_BYTES: usize = 8 << 20;
/// The service stores only proto files, so the copy is one that has nothing but comments.
const FILE_HEADER: &str = "syntax = \"proto3\";\n\
    // A Tcaplus operator keeps its record of a table group here. No table uses this file, but do not delete it.\n";
const LINE_START: &str = "//: ";
const LINE_BYTES: usize = 1000;

/// Why there is no record to go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// Status shows that there was one.
    #[error("is missing")]
    Missing,
    /// It is not what any release writes.
    #[error("is damaged")]
    Damaged,
    /// Its version is above this release's.
    #[error("was written by a newer release")]
    Newer,
}

impl From<DecodeError> for Unreadable {
    fn from(error: DecodeError) -> Self {
        if error == DecodeError::UnknownFormat { Self::Newer } else { Self::Damaged }
    }
}

/// A record whose schemas are still text. Many realms have the same, and need not each decode them.
pub(crate) struct Sections<'a> {
    pub in_force: &'a str,
    former: &'a str,
    pub declared: &'a str,
    pub facts: Facts,
}

impl<'a> Sections<'a> {
    pub fn of(text: &'a str) -> Result<Self, Unreadable> {
        let mut sections = text.splitn(5, ';');
        let mut next = || sections.next().ok_or(Unreadable::Damaged);
        match next()?.strip_prefix('v').and_then(|version| version.parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(VERSION..) => return Err(Unreadable::Newer),
            _ => return Err(Unreadable::Damaged),
        }
        let (in_force, former, declared) = (next()?, next()?, next()?);
        Ok(Self { in_force, former, declared, facts: decode_facts(next()?).ok_or(Unreadable::Damaged)? })
    }

    pub fn schema(section: &str) -> Result<Schema, Unreadable> {
        Ok(if section.is_empty() { Schema::default() } else { Schema::decode(section)? })
    }
}

fn decode_facts(text: &str) -> Option<Facts> {
    if text.starts_with('{') {
        return serde_json::from_str(text).ok();
    }
    serde_json::from_slice(&decompress_to_vec_with_limit(&BASE64.decode(text).ok()?, MOST_FACTS_BYTES).ok()?)
        .ok()
}

impl Record {
    /// The text of `status.record`.
    pub fn encode(&self) -> String {
        let facts = serde_json::to_string(&self.facts).expect("a record is plain data");
        let is_plain = facts.len() < DEFLATE_FROM_BYTES && facts.is_ascii();
        let facts = if is_plain { facts } else { BASE64.encode(compress_to_vec(facts.as_bytes(), 4)) };
        let [in_force, former, declared] = [&self.in_force, &self.former, &self.declared]
            .map(|schema| if schema.tables().is_empty() { String::new() } else { schema.encode() });
        format!("v{VERSION};{in_force};{former};{declared};{facts}")
    }

    /// Reads what [`encode`](Self::encode) wrote.
    ///
    /// # Errors
    ///
    /// Refuses any other text, in bounded time and memory.
    pub fn decode(text: &str) -> Result<Self, Unreadable> {
        let Sections { in_force, former, declared, facts } = Sections::of(text)?;
        let [in_force, former, declared] = [in_force, former, declared].map(Sections::schema);
        Ok(Self { in_force: in_force?, former: former?, declared: declared?, facts })
    }

    /// The text of the copy in the service.
    pub(crate) fn to_file(&self) -> String {
        let text = self.encode();
        let lines = text.as_bytes().chunks(LINE_BYTES).map(String::from_utf8_lossy);
        lines.fold(FILE_HEADER.into(), |file, line| file + LINE_START + &line + "\n")
    }

    /// Reads the copy in the service.
    ///
    /// # Errors
    ///
    /// As [`decode`](Self::decode).
    pub fn from_file(text: &str) -> Result<Self, Unreadable> {
        Self::decode(&text.lines().filter_map(|line| line.strip_prefix(LINE_START)).collect::<String>())
    }
}
