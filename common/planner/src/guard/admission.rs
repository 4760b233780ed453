//! What stops files before they are compared with any table.

use tcaplus_api::Reason;
use tcaplus_schema::Schema;

use crate::message;

/// Far above what a table group holds, and low enough that every table's state and error fit in status.
pub const MOST_TABLES: usize = 1000;

/// Why files are not judged at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The reason of `Ready`.
    pub reason: Reason,
    /// What is wrong, and what to do.
    pub message: String,
}

/// `pin` is `spec.checksum`, if that is a digest.
///
/// # Errors
///
/// The files have another digest.
pub fn check_pin(pin: Option<&str>, digest: &str) -> Result<(), Refusal> {
    let Some(pin) = pin.filter(|pin| *pin != digest) else { return Ok(()) };
    let pin = message::fit(pin, 128);
    let message = format!("spec.checksum pins {pin}, and the files have {digest}. Update one of the two.");
    Err(Refusal { reason: Reason::ChecksumMismatch, message })
}

/// For a resource with a target.
///
/// # Errors
///
/// The files declare more than [`MOST_TABLES`].
pub fn check_table_count(files: &Schema) -> Result<(), Refusal> {
    let tables = files.tables().len();
    if tables <= MOST_TABLES {
        return Ok(());
    }
    let message = format!(
        "The files declare {tables} tables, and a resource with a target may have {MOST_TABLES}. Split them."
    );
    Err(Refusal { reason: Reason::InvalidSchema, message })
}
