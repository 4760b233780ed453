use std::{error::Error, time::Duration};

/// A call to the API server failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApiError {
    /// The server answered with an error.
    #[error("{message} ({code})")]
    Refused {
        /// The HTTP status.
        code: u16,
        /// The server's explanation.
        message: String,
    },
    /// The connection failed.
    #[error("{0}")]
    Transport(String),
    /// The deadline passed.
    #[error("no answer within {}", humantime::format_duration(*.0))]
    TimedOut(Duration),
    /// The reply was larger than any that is read.
    #[error("the reply is too large")]
    TooLarge,
    /// A write was not sent, because this process no longer holds the lease.
    #[error("this replica is no longer the leader")]
    NotLeader,
    /// The reply did not have the expected shape.
    #[error("cannot decode the reply: {0}")]
    Decode(#[from] serde_json::Error),
    /// The request could not be made.
    #[error("cannot build the request: {0}")]
    Build(#[from] kube::core::request::Error),
}

impl ApiError {
    /// Keeps the innermost cause; the layers above it only say "service error".
    pub(crate) fn transport(error: &(dyn Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
        Self::Transport(root.to_string())
    }

    /// The HTTP status, if the server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Whether the object, or its kind, does not exist.
    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// Whether the object would be larger than can be stored. etcd's refusals come as a 500, known only by their text.
    pub fn is_too_large(&self) -> bool {
        let by_etcd =
            |message: &str| ["request is too large", "larger than max"].iter().any(|it| message.contains(it));
        matches!(self, Self::Refused { code, message } if *code == 413 || *code == 500 && by_etcd(message))
    }

    /// Whether the next attempt may well succeed.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Refused { code: 500.., .. } | Self::Transport(_) | Self::TimedOut(_))
    }

    /// Whether someone else wrote the object first.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }
}
