//! The fourth step: from checked schemas, and their pairs, to a report.

mod check;
mod guard;
mod leftovers;
mod live;
mod plan;
mod policy;
mod sections;
mod target;

pub use self::{
    check::check,
    live::against,
    plan::{Old, between},
};
