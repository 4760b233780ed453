//! The third step: which old schema each new one replaces.
//!
//! Names decide first ([`names`]), and then tables in common ([`tables`]). Nothing is dropped on the
//! way: a new schema has a predecessor, surely has none, or is unclear, and every old schema that is
//! not carried on is a leftover.

mod names;
mod pairs;
mod tables;

use self::pairs::Pairs;
pub use self::pairs::{Before, Departure, Leftover, Pair, Pairing};
use crate::compile::Checked;

/// `is_elsewhere` says that the old version is one path of its own, and not the new paths in a revision.
pub fn pair<'a>(old: &'a [Checked], new: &'a [Checked], is_elsewhere: bool) -> Pairing<'a> {
    let mut pairs = Pairs::new(old, new);
    names::by_object_name(&mut pairs);
    names::by_adoption(&mut pairs);
    names::by_taken_name(&mut pairs);
    names::by_config_map(&mut pairs);
    if is_elsewhere {
        tables::by_being_alone(&mut pairs);
    } else {
        names::by_path(&mut pairs);
    }
    tables::by_table_group(&mut pairs);
    tables::by_tables_in_common(&mut pairs);
    tables::by_mention(&mut pairs);
    pairs.finish(is_elsewhere)
}
