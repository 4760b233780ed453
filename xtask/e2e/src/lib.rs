//! Runs the real binaries against a real API server, under the ServiceAccounts of `deploy/`.
//!
//! A [`Lab`] is one test's namespace on a [`Bed`]. Everything here panics on failure, as a test should.

mod admin;
mod bed;
pub mod chaos;
mod lab;
mod operator;
pub mod proto;
mod variant;
mod wait;

use std::path::PathBuf;

pub use admin::{Admin, Kind};
pub use bed::Bed;
pub use lab::{Lab, has_leftovers, is_record_copy, ready, servers, target};
pub use operator::Operator;
pub use variant::Variant;
pub use wait::{eventually, until};

/// A product as it ships, from the folder in which `cargo xtask test` has put it. Run in any other way, it is the
/// binary of the build that the running program belongs to.
pub fn binary(name: &str) -> PathBuf {
    if let Some(shipped) = std::env::var_os("TCAPLUS_TEST_PRODUCTS") {
        return PathBuf::from(shipped).join(name);
    }
    let mut folder = std::env::current_exe().expect("the running program has a path");
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    let path = folder.join(name);
    assert!(path.exists(), "{} is not built; `cargo xtask test` builds it first", path.display());
    path
}
