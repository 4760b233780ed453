//! Every kind of change, and its verdict.

use std::fmt;

/// What may happen to a change. Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// It goes ahead.
    Safe,
    /// It goes ahead once its plan is approved.
    NeedsApproval,
    /// It never goes ahead.
    Incompatible,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::NeedsApproval => "needs approval",
            Self::Incompatible => "incompatible",
        })
    }
}

macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident = $id:literal, $verdict:ident;)*) => {
        /// A kind of change.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($(#[$doc])* $name,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its stable name.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }

            /// The rule of that stable name.
            pub fn named(id: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|rule| rule.id() == id)
            }

            /// The verdict on every change of this kind.
            pub fn verdict(self) -> Verdict {
                match self {
                    $(Self::$name => Verdict::$verdict,)*
                }
            }
        }
    };
}

rules! {
    /// A new table.
    TableAdded = "table-added", Safe;
    /// A new field that is not `required`.
    FieldAdded = "field-added", Safe;
    /// A new enum value or alias.
    EnumValueAdded = "enum-value-added", Safe;
    /// A larger `ListNum`.
    ListNumGrown = "list-num-grown", Safe;
    /// A larger `tcaplus_size`, or none.
    SizeGrown = "size-grown", Safe;
    /// Another default value.
    DefaultChanged = "default-changed", Safe;
    /// A repeated field is packed, or no longer.
    PackingChanged = "packing-changed", Safe;
    /// A message or enum has another name or package, and loses nothing.
    TypeRenamed = "type-renamed", Safe;

    /// A table is no longer declared.
    TableRemoved = "table-removed", NeedsApproval;
    /// A value field that is not `required` is gone.
    FieldRemoved = "field-removed", NeedsApproval;
    /// An enum value or alias is gone.
    EnumValueRemoved = "enum-value-removed", NeedsApproval;
    /// The number of a removed field or enum value comes back with another name.
    NumberRepurposed = "number-repurposed", NeedsApproval;
    /// A live table was deleted outside the operator.
    TableLost = "table-lost", NeedsApproval;
    /// A live table was altered outside the operator.
    TableDrifted = "table-drifted", NeedsApproval;
    /// What was remembered of a live table is gone.
    RecordLost = "record-lost", NeedsApproval;

    /// Other key fields, or another order.
    PrimaryKeyChanged = "primary-key-changed", Incompatible;
    /// A local index is added, removed or changed.
    IndexChanged = "index-changed", Incompatible;
    /// Another shard key.
    ShardKeyChanged = "shard-key-changed", Incompatible;
    /// Another of GENERIC, LIST and SORTLIST.
    TableTypeChanged = "table-type-changed", Incompatible;
    /// Other sort fields, or another direction.
    SortChanged = "sort-changed", Incompatible;
    /// A `tcaplus_customattr` entry of unknown meaning differs.
    AttributeChanged = "attribute-changed", Incompatible;
    /// A cipher option of a table or field differs.
    CipherChanged = "cipher-changed", Incompatible;
    /// A message moves between proto2 and proto3.
    SyntaxChanged = "syntax-changed", Incompatible;
    /// A smaller `ListNum`, or one that appears or disappears.
    ListNumShrunk = "list-num-shrunk", Incompatible;
    /// A smaller `tcaplus_size`, or a first one.
    SizeShrunk = "size-shrunk", Incompatible;
    /// A field's number has another name.
    FieldRenamed = "field-renamed", Incompatible;
    /// A field has another type.
    FieldRetyped = "field-retyped", Incompatible;
    /// A field's name has another number.
    FieldRenumbered = "field-renumbered", Incompatible;
    /// A field has another label.
    FieldRelabelled = "field-relabelled", Incompatible;
    /// A field moves into, out of or between oneofs.
    OneofChanged = "oneof-changed", Incompatible;
    /// A new `required` field.
    RequiredFieldAdded = "required-field-added", Incompatible;
    /// A `required` field is gone.
    RequiredFieldRemoved = "required-field-removed", Incompatible;
    /// A removed field's number comes back with another type.
    FieldNumberReused = "field-number-reused", Incompatible;
    /// An enum value's number has another name.
    EnumValueRenamed = "enum-value-renamed", Incompatible;
    /// An enum value's name has another number.
    EnumValueRenumbered = "enum-value-renumbered", Incompatible;
    /// So many types are swapped for others that comparing them would not end in time.
    ChangeTooLarge = "change-too-large", Incompatible;

    /// A table with an incompatible change is replaced by an empty one, where the user allows that.
    TableRebuilt = "table-rebuilt", NeedsApproval;
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
