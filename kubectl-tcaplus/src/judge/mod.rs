//! The fifth step: from checked schemas, and what the cluster remembers, to a report.

mod check;
mod fleet;
mod guard;
mod leftovers;
mod live;
mod plan;
mod sections;
mod spec;

pub use self::{
    check::check,
    live::against,
    plan::{Old, between},
};
