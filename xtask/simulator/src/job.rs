//! Changes to tables.

use serde::{Deserialize, Serialize};

use crate::{Capacity, Count, Counts, Table, schema::Definition, table::Place};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Create,
    Alter,
    Resize,
    SetMemo,
    Delete,
    Recover,
}

impl Kind {
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Create => "CreateTables",
            Self::Alter => "ModifyTables",
            Self::Resize => "ModifyTableQuotas",
            Self::SetMemo => "ModifyTableMemos",
            Self::Delete => "DeleteTables",
            Self::Recover => "RecoverRecycleTables",
        }
    }

    pub(crate) fn count(self, counts: &mut Counts) -> &mut Count {
        match self {
            Self::Create => &mut counts.creates,
            Self::Alter => &mut counts.alters,
            Self::Resize => &mut counts.resizes,
            Self::SetMemo => &mut counts.memos,
            Self::Delete => &mut counts.deletes,
            Self::Recover => &mut counts.recoveries,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Effect {
    Create(Box<Table>),
    Alter(Definition, Vec<i64>),
    Resize(Capacity, Part),
    SetMemo(String),
    /// Bins a live table, and erases a binned one: whichever it finds when it takes effect.
    Delete,
    Recover,
}

/// Which figures a resize sets.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Part {
    Whole,
    Volume,
    Units,
}

/// A change to one table.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) place: Place,
    pub(crate) table_id: String,
    pub(crate) change: Effect,
}

impl Job {
    pub(crate) fn kind(&self) -> Kind {
        match self.change {
            Effect::Create(_) => Kind::Create,
            Effect::Alter(..) => Kind::Alter,
            Effect::Resize(..) => Kind::Resize,
            Effect::SetMemo(_) => Kind::SetMemo,
            Effect::Delete => Kind::Delete,
            Effect::Recover => Kind::Recover,
        }
    }
}
