//! Why a table is not as it should be.

/// The service's reason for a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// One line, the same on every try.
    pub message: String,
    /// The service is at fault and not the request, so a retry may succeed with nobody's help.
    pub transient: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    /// By the service, or by an earlier reconcile through status.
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
    #[error(
        "its memo did not keep the owner's mark: the service may drop '[', ']' or '=', or cut a long memo. \
         Remove what is left of the mark, and shorten the memo in the console"
    )]
    MarkNotKept,
    #[error(
        "a resize must name every figure, and the {0} that the service lists may not be the one in force. Set \
         both readCu and writeCu in spec.target.capacity"
    )]
    UnknownCapacity(&'static str),
    #[error(
        "the recycle bin holds an older table of this name, which a delete might erase. Wait until the bin drops \
         the older one, or erase that in the console"
    )]
    BinnedTwin,
    #[error(
        "it is to be rebuilt, and under Retain the operator deletes nothing. Delete it once in the console, which \
         moves it to the recycle bin, but not while that holds an older table of this name; or set spec.target.deletionPolicy to Recycle"
    )]
    RebuildUnderRetain,
    #[error(
        "a delete has not taken effect, and is never sent twice ({0}). If the console shows the table as running \
         ten minutes after it, delete it there once; or set spec.target.deletionPolicy to Retain to keep it"
    )]
    DeleteUnconfirmed(String),
}

impl Failure {
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Reported(fault) if fault.transient)
    }

    /// Bounded, so that a thousand of them fit in status.
    pub fn text(&self) -> String {
        crate::message::fit(&self.to_string(), 400)
    }

    pub fn delete_unconfirmed(outcome: &str) -> Self {
        // Short enough that the advice after it is never cut.
        Self::DeleteUnconfirmed(crate::message::fit(outcome, 180))
    }
}
