//! Finds what differs between two schemas, and judges each difference.
//!
//! Types are paired once for all tables ([`Pairing`]), each pair is compared once ([`members`]), and
//! what is found is then charged to the tables that reach it ([`blame`]).

mod blame;
mod change;
mod comparison;
mod differences;
mod finding;
mod keep;
mod members;
mod plan;
mod presence;
mod rule;
mod site;
mod tables;
mod traits;

pub(crate) use self::site::Part;
pub use self::{
    change::Change,
    comparison::compare,
    keep::Keep,
    plan::Plan,
    rule::{Rule, Verdict},
};
