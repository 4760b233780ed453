//! The exit status.

use std::process::ExitCode;

/// How a command ends, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Fine,
    NeedsApproval,
    /// Something could not be read or compared.
    CannotTell,
    Refused,
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(match outcome {
            Outcome::Fine => 0,
            Outcome::Refused => 1,
            Outcome::CannotTell => 2,
            Outcome::NeedsApproval => 3,
        })
    }
}
