//! A message whose options are being read as a table's.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    hash,
    link::TableOption,
    model::{Field, Message},
    source::Span,
};

pub struct Draft<'a> {
    pub name: &'a str,
    pub message: &'a Message,
    pub fields: HashMap<&'a str, &'a Field>,
    pub options: &'a [TableOption<'a>],
}

impl<'a> Draft<'a> {
    pub fn options(&self, name: &str) -> impl Iterator<Item = (Cow<'a, str>, Span)> {
        let named = self.options.iter().filter(move |option| option.name == name);
        named.map(|option| (String::from_utf8_lossy(option.value), option.span))
    }

    pub fn option(&self, name: &str) -> Option<(Cow<'a, str>, Span)> {
        self.options(name).next()
    }

    pub fn cipher(&self) -> Option<String> {
        let values = ["tcaplus_field_cipher_suite", "tcaplus_record_cipher_suite", "tcaplus_cipher_md5"]
            .map(|name| self.option(name).map(|(value, _)| value).unwrap_or_default());
        values
            .iter()
            .any(|value| !value.is_empty())
            .then(|| hash::short(values.iter().map(|value| value.as_bytes())))
    }
}
