//! What is known of one resource's tables.

use std::rc::Rc;

use kubectl_tcaplus::manifest::Name;
use tcaplus_planner::{Record, check_pin};

use crate::{compile::Checked, pair::Before};

#[derive(Clone, Default)]
pub struct Known {
    /// `None` if no version that was in force has been seen.
    pub record: Option<Rc<Record>>,
    /// Every version has been seen, so nothing else is kept or spent.
    pub is_whole: bool,
    /// The guard holds its last version.
    pub is_held: bool,
    /// It has been suspended in every version that was seen, so its tables may have none of them.
    pub is_guess: bool,
    /// `record` takes it that a person has deleted the table of a rebuild under `Retain`. This is if nobody has.
    pub before_manual_step: Option<Rc<Record>>,
    /// With a target, the resource and its group.
    pub(super) realm: Option<Rc<(Name, [String; 3])>>,
}

/// What a new schema finds in the cluster.
pub struct Start {
    pub before: Before,
    pub known: Known,
    /// What is known is of other files than its own, and only serves to judge it.
    pub(super) is_borrowed: bool,
    /// The resource from which it takes tables.
    pub adopted: Option<Name>,
    pub obstacle: Option<Obstacle>,
}

pub enum Obstacle {
    /// Another resource has a table that it declares.
    Conflict(String),
    /// Only the cluster knows who has a table, or which.
    Doubt(String),
}

impl Known {
    /// A resource that has yet to be created.
    pub(super) fn nothing() -> Self {
        Self { record: Some(Rc::default()), is_whole: true, ..Self::default() }
    }

    /// A version whose past is not known, and that is taken to be in force.
    pub(super) fn starting_from(checked: &Checked) -> Self {
        let compiled = checked.compiled().filter(|_| wrong_pin(checked).is_none());
        let record = compiled.map(|compiled| Rc::new(Record::starting_from(compiled.schema.clone())));
        Self { record, is_guess: is_suspended(checked), ..Self::default() }.of(checked)
    }

    pub(super) fn of(self, checked: &Checked) -> Self {
        let realm = checked.input.resource().zip(checked.input.group());
        Self { realm: realm.map(|(it, group)| Rc::new((it.name().clone(), group.map(Into::into)))), ..self }
    }
}

pub fn wrong_pin(checked: &Checked) -> Option<String> {
    Some(check_pin(checked.input.declared()?.pin.as_deref(), checked.input.digest()?).err()?.message)
}

pub(super) fn is_suspended(checked: &Checked) -> bool {
    checked.input.resource().is_some_and(|it| it.is_suspended)
}
