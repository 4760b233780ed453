//! A schema as one short string. Format 2 is format 1, followed by the traits of the types that have any.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD as BASE64};
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use postcard::ser_flavors::Size;
use serde::Serialize;

use super::{
    schema::{Schema, Table},
    traits::Traits,
    types::{FieldType, Shape, Type, TypeId},
};
use crate::limits;

const PLAIN: &str = "v2";
const DEFLATED: &str = "v2z";
const PLAIN_1: &str = "v1";
const DEFLATED_1: &str = "v1z";

/// Below this, setting up the compressor costs more time than the bytes are worth.
const DEFLATE_FROM_BYTES: usize = 4096;
const DEFLATE_LEVEL: u8 = 4;
/// The most that one compiled schema unpacks to. A gathered one may hold several versions of a type.
const COMPILED_BYTES: usize = 2 * 1024 * 1024;
const UNPACKED_BYTES: usize = 4 * COMPILED_BYTES;

/// Why a string is not an encoded schema.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The prefix names no format that this version reads.
    #[error("the recorded schema is in an unknown format; a newer version may have written it")]
    UnknownFormat,
    /// The prefix is known, but the rest is not what [`Schema::encode`] writes.
    #[error("the recorded schema is damaged")]
    Damaged,
}

impl Schema {
    /// The schema as ASCII text that starts with its format. It holds no source text.
    pub fn encode(&self) -> String {
        let packed = self.pack();
        let (format, bytes) = match packed.len() {
            ..DEFLATE_FROM_BYTES => (PLAIN, packed),
            _ => (DEFLATED, compress_to_vec(&packed, DEFLATE_LEVEL)),
        };
        let mut text = format!("{format}:");
        BASE64.encode_string(bytes, &mut text);
        text
    }

    /// Reads what [`encode`](Self::encode) wrote.
    ///
    /// # Errors
    ///
    /// Refuses any other text, in bounded time and memory.
    pub fn decode(text: &str) -> Result<Self, DecodeError> {
        let Some((format @ (PLAIN | DEFLATED | PLAIN_1 | DEFLATED_1), body)) = text.split_once(':') else {
            return Err(DecodeError::UnknownFormat);
        };
        Self::unpack(body, format).filter(Self::is_sound).ok_or(DecodeError::Damaged)
    }

    fn sections(&self) -> impl Serialize {
        let traits =
            self.types.iter().enumerate().filter_map(|(index, ty)| Some((index, ty.traits.as_ref()?)));
        (&self.tables, &self.types, traits.collect::<Vec<_>>())
    }

    fn pack(&self) -> Vec<u8> {
        postcard::to_extend(&self.sections(), Vec::with_capacity(1024))
            .expect("plain data serializes into a Vec")
    }

    pub(super) fn packed_size(&self) -> usize {
        postcard::serialize_with_flavor(&self.sections(), Size::default()).expect("plain data has a size")
    }

    fn unpack(body: &str, format: &str) -> Option<Self> {
        if body.len() > UNPACKED_BYTES {
            return None;
        }
        let mut bytes = BASE64.decode(body).ok()?;
        if matches!(format, DEFLATED | DEFLATED_1) {
            bytes = decompress_to_vec_with_limit(&bytes, UNPACKED_BYTES).ok()?;
        }
        let ((tables, mut types), mut rest): ((_, Vec<Type>), _) = postcard::take_from_bytes(&bytes).ok()?;
        if matches!(format, PLAIN_1 | DEFLATED_1) {
            types.iter_mut().for_each(upgrade);
        } else {
            let all: Vec<(usize, Traits)>;
            (all, rest) = postcard::take_from_bytes(rest).ok()?;
            for (index, read) in all {
                types.get_mut(index)?.edit_traits(|traits| *traits = read);
            }
        }
        rest.is_empty().then_some(Self { tables, types })
    }

    /// Whether everything holds that the rest of the crate relies on.
    fn is_sound(&self) -> bool {
        let is_message = |id: TypeId| self.types.get(id.index()).map(|ty| ty.message().is_some());
        let is_sound = |ty: &Type| {
            let is_ordered = match &ty.shape {
                Shape::Enum(values) => values.is_sorted() && values.iter().all(|value| is_name(&value.name)),
                Shape::Message(message) => [&*message.fields, &message.removed]
                    .iter()
                    .all(|list| list.is_sorted_by(|a, b| a.number < b.number)),
            };
            let traits = ty.traits();
            is_ordered
                && traits.removed_values.is_sorted()
                && traits
                    .removed_values
                    .iter()
                    .chain(&traits.proto2_default)
                    .all(|value| is_name(&value.name))
                && traits.extensions.values().all(|scope| is_name(scope))
                && is_name(&ty.name)
                && ty.all_fields().all(|field| {
                    is_name(&field.name)
                        && field.ty != FieldType::Unknown
                        && field.ty.target().is_none_or(|id| is_message(id) == Some(field.ty.is_message()))
                })
        };
        self.tables.is_sorted_by(|a, b| a.name < b.name)
            && self.tables.iter().all(|table| is_name(&table.name) && is_message(table.record) == Some(true))
            && self.types.iter().all(is_sound)
    }

    /// Whether the encoded schema and the list of its tables stay within [`limits::STATUS_BYTES`].
    pub(crate) fn fits_status(&self) -> bool {
        const ENTRY: &str = r#"{"name":"","primaryKey":[],"type":"SORTLIST"},"#;
        let entry_bytes = |table: &Table| {
            ENTRY.len() + table.name.len() + table.primary_key.iter().map(|key| key.len() + 3).sum::<usize>()
        };
        let room = limits::STATUS_BYTES.saturating_sub(self.tables.iter().map(entry_bytes).sum());
        let packed = self.packed_size();
        packed * 2 <= room || (packed <= COMPILED_BYTES && self.encode().len() <= room)
    }
}

/// Format 1 has no traits, and lists a number that alone is remembered as a field of no type.
fn upgrade(ty: &mut Type) {
    let mut numbers = Vec::new();
    if let Shape::Message(message) = &mut ty.shape {
        let untyped = message.removed.extract_if(.., |field| field.ty == FieldType::Unknown);
        numbers.extend(untyped.map(|field| field.number..=field.number));
    }
    ty.edit_traits(|traits| (traits.is_partial, traits.removed_numbers) = (true, numbers.into()));
}

fn is_name(text: &str) -> bool {
    text.len() <= limits::NAME_BYTES
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'.'))
}
