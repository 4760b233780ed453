//! Every kind of change, and its verdict.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// What may happen to a change. Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It goes ahead.
    Safe,
    /// It goes ahead once its plan is approved.
    #[strum(to_string = "needs approval")]
    NeedsApproval,
    /// It never goes ahead.
    Incompatible,
}

/// A kind of change. Its name in kebab case is its id, which users' scripts and stored plans depend on.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// A new table.
    TableAdded,
    /// A new field that is not `required`.
    FieldAdded,
    /// A new enum value or alias.
    EnumValueAdded,
    /// A larger `ListNum`.
    ListNumGrown,
    /// A larger `tcaplus_size`, or none.
    SizeGrown,
    /// Another default value.
    DefaultChanged,
    /// A repeated field is packed, or no longer.
    PackingChanged,
    /// A message or enum has another name or package, and loses nothing.
    TypeRenamed,

    /// A table is no longer declared.
    TableRemoved,
    /// A value field that is not `required` is gone.
    FieldRemoved,
    /// An enum value or alias is gone.
    EnumValueRemoved,
    /// The number of a removed field or enum value comes back with another name.
    NumberRepurposed,
    /// A live table was deleted outside the operator.
    TableLost,
    /// A live table was altered outside the operator.
    TableDrifted,
    /// What was remembered of a live table is gone.
    RecordLost,

    /// Other key fields, or another order.
    PrimaryKeyChanged,
    /// A local index is added, removed or changed.
    IndexChanged,
    /// Another shard key.
    ShardKeyChanged,
    /// Another of GENERIC, LIST and SORTLIST.
    TableTypeChanged,
    /// Other sort fields, or another direction.
    SortChanged,
    /// A `tcaplus_customattr` entry of unknown meaning differs.
    AttributeChanged,
    /// A cipher option of a table or field differs.
    CipherChanged,
    /// A message moves between proto2 and proto3.
    SyntaxChanged,
    /// A smaller `ListNum`, or one that appears or disappears.
    ListNumShrunk,
    /// A smaller `tcaplus_size`, or a first one.
    SizeShrunk,
    /// A field's number has another name.
    FieldRenamed,
    /// A field has another type.
    FieldRetyped,
    /// A field's name has another number.
    FieldRenumbered,
    /// A field has another label.
    FieldRelabelled,
    /// A field moves into, out of or between oneofs.
    OneofChanged,
    /// A new `required` field.
    RequiredFieldAdded,
    /// A `required` field is gone.
    RequiredFieldRemoved,
    /// A removed field's number comes back with another type.
    FieldNumberReused,
    /// An enum value's number has another name.
    EnumValueRenamed,
    /// An enum value's name has another number.
    EnumValueRenumbered,
    /// So many types are swapped for others that comparing them would not end in time.
    ChangeTooLarge,

    /// A table with an incompatible change is replaced by an empty one, where the user allows that.
    TableRebuilt,
}

impl Rule {
    /// Every rule.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its stable name.
    pub fn id(self) -> &'static str {
        self.into()
    }

    /// The verdict on every change of this kind.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::TableAdded
            | Self::FieldAdded
            | Self::EnumValueAdded
            | Self::ListNumGrown
            | Self::SizeGrown
            | Self::DefaultChanged
            | Self::PackingChanged
            | Self::TypeRenamed => Verdict::Safe,
            Self::TableRemoved
            | Self::FieldRemoved
            | Self::EnumValueRemoved
            | Self::NumberRepurposed
            | Self::TableLost
            | Self::TableDrifted
            | Self::RecordLost
            | Self::TableRebuilt => Verdict::NeedsApproval,
            _ => Verdict::Incompatible,
        }
    }
}
