//! Completion: a script for the shells, and the answers that kubectl asks a plugin for.

use std::ffi::OsString;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::{Shell, engine};

use crate::{args::Args, console};

/// Bits of the number with which the answer ends.
const NO_SPACE: u8 = 2;
const NO_FILES: u8 = 4;

pub fn script(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "kubectl-tcaplus", &mut script);
    console::print_exactly(String::from_utf8(script)?)
}

/// `words` follow `kubectl tcaplus`, and the last is the one that is being typed.
pub fn for_kubectl(mut words: Vec<OsString>) -> Result<()> {
    if words.is_empty() {
        words.push(OsString::new());
    }
    let typed = words.last().map(|word| word.to_string_lossy().into_owned()).unwrap_or_default();
    words.insert(0, "kubectl-tcaplus".into());
    let (last, here) = (words.len() - 1, std::env::current_dir().ok());
    let mut candidates =
        engine::complete(&mut Args::command(), words, last, here.as_deref()).unwrap_or_default();
    // As in kubectl itself, flags are offered once a dash is typed.
    candidates.retain(|candidate| {
        let is_flag = candidate.get_value().as_encoded_bytes().starts_with(b"-");
        !candidate.is_hide_set() && (typed.starts_with('-') || !is_flag)
    });

    let mut answer = String::new();
    let mut directive = NO_FILES;
    for candidate in candidates {
        let value = candidate.get_value().to_string_lossy();
        if value.ends_with('/') {
            directive |= NO_SPACE;
        }
        // The shell has already taken `--output=` off what is typed.
        let flag =
            typed.split_inclusive('=').next().filter(|flag| flag.starts_with('-') && flag.ends_with('='));
        let value = value.strip_prefix(flag.unwrap_or_default()).unwrap_or(&value);
        if !value.contains(char::is_control) {
            let help = candidate.get_help().map(|help| format!("\t{help}")).unwrap_or_default();
            answer += &format!("{value}{help}\n");
        }
    }
    console::print_exactly(format_args!("{answer}:{directive}\n"))
}
