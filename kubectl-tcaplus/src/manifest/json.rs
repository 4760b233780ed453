//! JSON values, which may follow one another with no `---`.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, value::RawValue};

use super::tree::{Builder, Collection, Style};

/// The part of a stream that is not read yet.
pub struct Stream<'t> {
    pub rest: &'t str,
    /// The line on which `rest` starts.
    pub line: usize,
}

impl Stream<'_> {
    /// Builds the next object or array, if the rest starts with one.
    pub fn build(&mut self, builder: &mut Builder) -> Option<()> {
        let text = self.rest.trim_start();
        if !text.starts_with(['{', '[']) {
            return None;
        }
        let value = Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?.get();
        let mut reader = Reader { builder, stream: Stream { ..*self } };
        reader.builder.start();
        reader.advance_to(value);
        (&mut reader).deserialize(&mut Deserializer::from_str(value)).ok()?;
        reader.advance_to(&text[value.len()..]);
        *self = reader.stream;
        Some(())
    }
}

struct Reader<'b, 't> {
    builder: &'b mut Builder,
    stream: Stream<'t>,
}

impl Reader<'_, '_> {
    /// serde tells no positions, but a string that it borrows from the text shows its own.
    fn advance_to(&mut self, part: &str) {
        let (passed, rest) =
            self.stream.rest.split_at(part.as_ptr().addr() - self.stream.rest.as_ptr().addr());
        self.stream.line += passed.matches('\n').count();
        self.stream.rest = rest;
    }

    fn scalar<E>(&mut self, text: &str, style: Style) -> Result<(), E> {
        self.builder.scalar(text, style, self.stream.line, None);
        Ok(())
    }

    fn open<E: de::Error>(&mut self, collection: Collection) -> Result<(), E> {
        self.builder.open(collection, self.stream.line, None).map_err(E::custom)
    }
}

impl<'t> DeserializeSeed<'t> for &mut Reader<'_, 't> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'t>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for &mut Reader<'_, 't> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar("null", Style::Plain)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(&value.to_string(), Style::Plain)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(&value.to_string(), Style::Plain)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(&value.to_string(), Style::Plain)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(&format!("{value:?}"), Style::Plain)
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.scalar(value, Style::Quoted)
    }

    fn visit_borrowed_str<E>(self, value: &'t str) -> Result<(), E> {
        self.advance_to(value);
        self.scalar(value, Style::Quoted)
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<(), A::Error> {
        self.open(Collection::List)?;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.builder.close();
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut members: A) -> Result<(), A::Error> {
        self.open(Collection::Map)?;
        while members.next_key_seed(&mut *self)?.is_some() {
            members.next_value_seed(&mut *self)?;
        }
        self.builder.close();
        Ok(())
    }
}
