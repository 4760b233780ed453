//! Files as a Git revision has them, and what the checkout does to those on disk.

mod checkout;
mod commit;
mod ignored;
mod log;
mod names;
mod repository;
mod revision;

pub use self::{
    checkout::Checkout,
    ignored::ignored_in,
    log::Difference,
    repository::Repository,
    revision::{Move, Revision},
};
