//! How the service says no.

use serde_json::{Value, json};

/// An `Error` member, of a reply or of one item.
pub(crate) struct Refusal {
    code: &'static str,
    message: String,
}

impl Refusal {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new("InvalidParameterValue", message)
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new("FailedOperation", message)
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({ "Code": self.code, "Message": self.message })
    }
}
