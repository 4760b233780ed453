//! Rule 4, judged by what the earlier realms' files and tables really have, and since when.

use jiff::{SignedDuration, Timestamp};

use crate::files::{Member, NUMBERS, Shape, Shapes, TABLES};

#[derive(Clone, Copy, Debug)]
pub enum Change {
    AddTable,
    RemoveTable,
    Add(usize, Member),
    Remove(usize, Member),
}

impl Change {
    fn is_in(self, table: Option<Shape>) -> bool {
        let has = |number, member| table.is_some_and(|shape| shape.at(number) == Some(member));
        match self {
            Self::AddTable => table.is_some(),
            Self::RemoveTable => table.is_none(),
            Self::Add(number, member) => has(number, member),
            Self::Remove(number, member) => {
                table.and_then(|shape| shape.at(number)).is_none_or(|it| it.letter != member.letter)
            }
        }
    }

    fn is_loss(self) -> bool {
        matches!(self, Self::RemoveTable | Self::Remove(..))
    }

    /// Number 0 stands for the table itself.
    fn number(self) -> usize {
        match self {
            Self::AddTable | Self::RemoveTable => 0,
            Self::Add(number, _) | Self::Remove(number, _) => number,
        }
    }
}

/// When each table, and each number in it, last changed.
#[derive(Clone, Copy, Default)]
pub struct Ages([[Timestamp; NUMBERS.end]; TABLES.len()]);

impl Ages {
    pub fn note(&mut self, table: usize, old: Option<Shape>, new: Option<Shape>, now: Timestamp) {
        let at = |shape: Option<Shape>, number| shape?.at(number);
        let changed = NUMBERS.filter(|number| at(old, *number) != at(new, *number));
        for number in changed.chain((old.is_some() != new.is_some()).then_some(0)) {
            self.0[table][number] = now;
        }
    }
}

/// What a resource had read when it last wrote its status. No later wave can know of an edit to its ConfigMap, or of
/// a change in the console, before it has.
#[derive(Clone, Default)]
pub struct Reported {
    pub files: Option<Shapes>,
    pub file_ages: Ages,
    pub tables: Shapes,
    /// `None` after a restore of etcd, when it does not know that its status is old.
    pub touches: Option<[u32; TABLES.len()]>,
}

/// An earlier realm, at the moment when a later one decides.
#[derive(Clone)]
pub struct Earlier {
    pub name: String,
    pub is_stopped: bool,
    pub reported: Reported,
    pub live: Shapes,
    pub owned: Shapes,
    pub ages: Ages,
    pub touches: [u32; TABLES.len()],
    /// `None` if some server is not Ready, or nobody can tell.
    pub ready_since: Option<Timestamp>,
    pub soak: SignedDuration,
    pub now: Timestamp,
}

impl Earlier {
    pub fn check(&self, table: usize, change: Change) -> Result<(), String> {
        let Self { name, reported, .. } = self;
        let is_fresh = |ages: &Ages| self.now.duration_since(ages.0[table][change.number()]) < self.soak;
        let is_unnoticed = reported.touches.is_none_or(|touches| touches[table] != self.touches[table]);
        let tables = if change.is_loss() { self.owned } else { self.live };
        let is_soaked = self.soak.is_zero()
            || self.ready_since.is_some_and(|it| self.now.duration_since(it) >= self.soak);
        let lack = match reported.files {
            _ if self.is_stopped => "is stalled or suspended",
            _ if !is_soaked => "has not had Ready servers for the soak",
            None => "has not read its files",
            Some(files) if !change.is_in(files[table]) => "lacks it in its files",
            _ if is_fresh(&reported.file_ages) => "has not had it in its files for the soak",
            _ if is_unnoticed && change.is_in(reported.tables[table]) => return Ok(()),
            _ if !change.is_in(tables[table]) => "lacks it in its tables",
            _ if is_fresh(&self.ages) => "has not had it in its tables for the soak",
            _ => return Ok(()),
        };
        Err(format!("rule 4: it makes the change {change:?} while {name} {lack}"))
    }
}
