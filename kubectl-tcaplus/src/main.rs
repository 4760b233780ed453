//! `kubectl tcaplus`: the operators' verdict on table files, in a pull request or a terminal.
//!
//! ```text
//! paths ──input──▶ schemas ──compile──▶ tables ──pair, memory──▶ records ──judge──▶ report ──output──▶ text
//! ```
//!
//! Each step imports only from those before it. [`run`] strings them together.

mod args;
mod cluster;
mod compile;
mod complete;
mod connection;
mod console;
mod export;
mod finding;
mod group;
mod input;
mod judge;
mod memory;
mod object_name;
mod outcome;
mod output;
mod pack;
mod pair;
mod report;
mod run;
mod waves;

use std::process::ExitCode;

use clap::Parser;
use tcaplus_schema::Printable;

use crate::{args::Args, outcome::Outcome};

fn main() -> ExitCode {
    let outcome = run::run(Args::parse()).unwrap_or_else(|error| {
        console::complain(Printable(&format!("{error:#}")));
        Outcome::CannotTell
    });
    outcome.into()
}
