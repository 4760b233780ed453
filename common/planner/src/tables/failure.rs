//! Why a table is not as it should be.

use super::observed::Fault;
use crate::{
    message,
    record::{Failure, FailureKind},
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}", .0.message)]
    Reported(Fault),
    #[error("the service's task failed: {0}")]
    TaskFailed(String),
    #[error("the service never started its task")]
    TaskStuck,
    #[error(
        "the change was declined in the Tencent Cloud console; change the files or spec.checksum to ask again"
    )]
    Declined,
    #[error("the service reported the change as done, but the table does not show it")]
    NoEffect,
    #[error("its schema cannot be read from the service, so no change can be judged: {0}")]
    Unreadable(String),
    #[error("it cannot gain what the files add while it keeps what they lack: {0}")]
    CannotKeep(String),
    #[error(
        "its memo did not keep the owner's mark: the service may drop '[', ']' or '=', or cut a long memo. \
         Remove what is left of the mark, and shorten the memo in the console"
    )]
    MarkNotKept,
    #[error(
        "a resize or a rebuild must name every figure, and the {0} that the service lists may not be the one in \
         force. Set both readCu and writeCu in spec.target.capacity"
    )]
    UnknownCapacity(&'static str),
    #[error(
        "the recycle bin holds an older table of this name, which a delete might erase. Wait until the bin drops \
         the older one, or erase that in the console"
    )]
    BinnedTwin,
    #[error(
        "it is to be rebuilt, and under Retain the operator deletes nothing. Delete it once in the console, which \
         moves it to the recycle bin, but not while that holds an older table of this name; or set \
         spec.target.deletionPolicy to Recycle"
    )]
    RebuildUnderRetain,
    #[error(
        "a delete has not taken effect, and is never sent twice ({}). If the console shows the table as running, \
         delete it there once; or set spec.target.deletionPolicy to Retain to keep it",
        message::fit(.0, 180)
    )]
    DeleteUnconfirmed(String),
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        let kind = match &cause {
            Cause::Reported(fault) if fault.transient => FailureKind::Transient,
            Cause::BinnedTwin | Cause::RebuildUnderRetain => FailureKind::Manual,
            _ => FailureKind::Refused,
        };
        // Bounded, so that a thousand of them fit in status.
        Self { kind, message: message::fit(&cause.to_string(), 400) }
    }
}
