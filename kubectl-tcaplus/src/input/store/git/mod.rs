//! Files as a Git revision has them, and what the checkout does to those on disk.

mod checkout;
mod commit;
mod repository;
mod revision;

pub use self::{checkout::Checkout, repository::Repository, revision::Revision};
