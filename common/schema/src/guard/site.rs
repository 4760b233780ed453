//! What a change points at in the new files. It is made of names, since a schema has no positions.

/// A part of a type.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    /// The full name of a message or enum; `None` for the table's own message.
    pub owner: Option<String>,
    pub part: Part,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Name,
    /// The `syntax` statement of its file.
    Syntax,
    /// A field or an enum value.
    Member(String),
    PrimaryKey,
    ShardKey,
    Attributes,
    Cipher,
    Index(String),
}

impl Site {
    pub fn in_table(part: Part) -> Self {
        Self { owner: None, part }
    }
}

impl Part {
    /// The part of a table that an option sets.
    pub fn of_option(name: &str, value: &[u8]) -> Option<Self> {
        Some(match name {
            "tcaplus_primary_key" => Self::PrimaryKey,
            "tcaplus_sharding_key" => Self::ShardKey,
            "tcaplus_customattr" => Self::Attributes,
            "tcaplus_field_cipher_suite" | "tcaplus_record_cipher_suite" | "tcaplus_cipher_md5" => {
                Self::Cipher
            }
            "tcaplus_index" => {
                Self::Index(String::from_utf8_lossy(value).split_once('(')?.0.trim_ascii().into())
            }
            _ => return None,
        })
    }
}
