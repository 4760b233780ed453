//! What can go wrong, and what a caller may conclude from it.

use std::fmt;

use serde::Deserialize;

use crate::{FileId, Location};

/// The service's reason for refusing a call, or one item of it.
///
/// The text is one bounded line with no credential or request id, so it is the same on every try.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Fault {
    /// A dotted code, such as `AuthFailure.SignatureFailure`.
    pub code: String,
    /// The explanation.
    pub message: String,
}

/// Codes that the service gives before it acts on any part of a request.
const REFUSED_AT_THE_DOOR: &[&str] = &[
    "ActionOffline",
    "AuthFailure",
    "FailedOperation.RegionMismatch",
    "InvalidAction",
    "InvalidParameter",
    "InvalidParameterValue",
    "MissingParameter",
    "NoSuchVersion",
    "RequestLimitExceeded",
    "RequestSizeLimitExceeded",
    "UnauthorizedOperation",
    "UnknownParameter",
    "UnsupportedRegion",
];

impl Fault {
    /// For an item that a reply should have listed.
    pub(crate) fn not_listed(message: &str) -> Self {
        Self { code: "NotListed".to_owned(), message: message.to_owned() }
    }

    /// Whether the code is `family` or one of its dotted children.
    pub(crate) fn is(&self, family: &str) -> bool {
        self.code.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Whether the service, and not the request, is at fault.
    pub fn is_transient(&self) -> bool {
        // The children of `ResourceUnavailable` are about duplicate names, and permanent.
        self.code == "ResourceUnavailable"
            || ["RequestLimitExceeded", "InternalError", "ServiceUnavailable"]
                .iter()
                .any(|code| self.is(code))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.code.is_empty() || self.message.is_empty() { "" } else { ": " };
        write!(f, "{}{separator}{}", self.code, self.message)
    }
}

/// A call that failed as a whole. Like a [`Fault`]'s, its text is the same on every try.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request breaks a rule of the API, and was not sent.
    #[error("{0}")]
    Invalid(String),
    /// `may_write` said no, and the request was not sent.
    #[error("the change was not sent, because this process may no longer write")]
    Fenced,
    /// An `https` endpoint, and nothing to check its certificate with.
    #[error("no CA certificates were found: install them, or name a bundle in SSL_CERT_FILE")]
    NoRoots,
    /// No connection was made, so nothing was sent.
    #[error("cannot connect to the TcaplusDB API: {0}")]
    Unreachable(&'static str),
    /// The proxy opened no tunnel, so nothing was sent.
    #[error("cannot connect to the TcaplusDB API: {0}")]
    NoTunnel(String),
    /// The request may have arrived, but the connection broke or the time ran out.
    #[error("the TcaplusDB API did not reply")]
    NoReply,
    /// An HTTP status other than 200, which comes from a gateway: the service's own errors are 200s.
    #[error("the TcaplusDB API answered with HTTP status {0}")]
    Status(u16),
    /// The reply is not what the API describes.
    #[error("the reply of the TcaplusDB API {0}")]
    Malformed(&'static str),
    /// The service answered with an error.
    #[error("{action} failed: {fault}")]
    Service {
        /// The API action, as an access policy names it.
        action: &'static str,
        /// The service's reason.
        fault: Fault,
    },
    /// The cluster or the table group does not exist.
    #[error(
        "table group {:?} of cluster {:?} was not found in region {:?}",
        .0.table_group_id, .0.cluster_id, .0.region
    )]
    GroupNotFound(Location),
    /// The table group's id has another name, or its name another id.
    #[error(
        "table group {:?} was to be named {:?}, but the cluster has group {:?} named {:?}",
        .wanted.0, .wanted.1, .found.0, .found.1
    )]
    GroupClash {
        /// The id and name that were asked for.
        wanted: Box<(String, String)>,
        /// Those of the group that is in the way.
        found: Box<(String, String)>,
    },
    /// The service did not give a stored file's content.
    #[error("the TcaplusDB API has no content for schema file {0}")]
    FileNotFound(FileId),
    /// The named action's listing changed between its pages, each time that it was read.
    #[error("the listing of {0} kept changing while it was read")]
    Shifting(&'static str),
    /// The named action's listing has more pages than the client reads.
    #[error("the listing of {0} is too long to read")]
    TooLong(&'static str),
}

impl Error {
    /// Whether the same call could succeed later with nobody's help.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Service { fault, .. } => fault.is_transient(),
            Self::Fenced
            | Self::Unreachable(_)
            | Self::NoTunnel(_)
            | Self::NoReply
            | Self::Status(_)
            | Self::Malformed(_)
            | Self::Shifting(_) => true,
            Self::Invalid(_)
            | Self::NoRoots
            | Self::GroupNotFound(_)
            | Self::GroupClash { .. }
            | Self::FileNotFound(_)
            | Self::TooLong(_) => false,
        }
    }

    /// Whether the call was turned away only because calls come too fast.
    pub fn is_throttled(&self) -> bool {
        self.is("RequestLimitExceeded") || *self == Self::Status(429)
    }

    /// False only when the write that failed this way was surely not carried out.
    pub fn may_have_happened(&self) -> bool {
        match self {
            Self::Invalid(_) | Self::Fenced | Self::NoRoots | Self::Unreachable(_) | Self::NoTunnel(_) => {
                false
            }
            Self::Service { fault, .. } => !REFUSED_AT_THE_DOOR.iter().any(|family| fault.is(family)),
            _ => true,
        }
    }

    /// Whether the request may have been sent and the service has not answered, so that it may yet be carried out.
    /// After an error of the service's own, whatever was to happen has happened.
    pub fn may_still_arrive(&self) -> bool {
        matches!(self, Self::NoReply | Self::Status(_) | Self::Malformed(_))
    }

    /// Whether the credentials have expired or were revoked.
    pub fn is_unknown_key(&self) -> bool {
        self.is("AuthFailure.TokenFailure") || self.is("AuthFailure.SecretIdNotFound")
    }

    /// Whether the service answered with a code of this family.
    pub(crate) fn is(&self, family: &str) -> bool {
        matches!(self, Self::Service { fault, .. } if fault.is(family))
    }
}

/// Why there are no credentials. The text holds no token, and is the same on every try.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoginError {
    /// A variable or the token file is missing or wrong.
    #[error("{0}")]
    Setup(String),
    /// STS cannot be reached, or failed in a way that may pass.
    #[error("{0}")]
    Unavailable(String),
    /// STS said no.
    #[error("{0}")]
    Refused(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_decide_retries_and_whether_a_write_may_have_happened() {
        for (code, transient, unknown) in [
            ("RequestLimitExceeded.UinLimitExceeded", true, false),
            ("InternalError", true, true),
            ("AuthFailure.SignatureFailure", false, false),
            ("InvalidParameterValue", false, false),
            ("LimitExceeded", false, true),
            ("ResourceUnavailable.DuplicateTableGroupName", false, true),
            ("AuthFailureOfANewKind", false, true),
            ("", false, true),
        ] {
            let fault = Fault { code: code.to_owned(), message: "no".to_owned() };
            let error = Error::Service { action: "DeleteTables", fault };
            assert_eq!((error.is_transient(), error.may_have_happened()), (transient, unknown), "{code}");
        }
    }
}
