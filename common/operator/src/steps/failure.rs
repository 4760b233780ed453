use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_planner::{Report, Requeue, Unreadable};
use tcaplus_runtime::api_server::ApiError;
use tcaplus_tencent::Error;

/// Why a reconcile could not go on.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The API server failed.
    #[error(transparent)]
    Api(#[from] ApiError),
    /// TcaplusDB did.
    #[error(transparent)]
    Cloud(#[from] Error),
    /// There are no credentials to use, as this says.
    #[error("{0}")]
    Credentials(String),
    /// STS cannot be reached.
    #[error("{0}")]
    LoginUnavailable(String),
    /// A copy of the record cannot be read.
    #[error("the copy of the record {0}")]
    Copy(Unreadable),
}

impl Failure {
    /// Trouble with the API server is not reported: that is where the report would go.
    pub(super) fn report(self, status: TcaplusStatus) -> Result<Report, ApiError> {
        let requeue = if let Self::Cloud(error) = &self { retry_after(error) } else { Requeue::Backoff };
        // The Secret, the operator's rights or a fresh key may be on their way.
        let awaits_credentials = match &self {
            Self::Cloud(error) => error.is_unknown_key(),
            other => matches!(other, Self::Credentials(_)),
        };
        let (reason, message) = match self {
            Self::Api(error) => return Err(error),
            Self::Cloud(error) if error.is_transient() => {
                (Reason::CloudUnavailable, format!("Will retry: {error}."))
            }
            Self::Cloud(error @ (Error::Service { .. } | Error::GroupNotFound(_))) => {
                let mut advice = "Check spec.target, the credentials and their access policy.".to_owned();
                if let Error::GroupNotFound(_) = error {
                    advice += " To have a new group created, set spec.target.tableGroupName.";
                }
                (Reason::CloudRejected, format!("TcaplusDB refused: {error}. {advice}"))
            }
            Self::Cloud(error @ Error::GroupClash { .. }) => {
                let advice =
                    "Check spec.target.tableGroupId, and correct or remove spec.target.tableGroupName.";
                (Reason::CloudRejected, format!("No table is changed: {error}. {advice}"))
            }
            Self::Cloud(error) => (Reason::CloudRejected, format!("Cannot use TcaplusDB: {error}.")),
            Self::LoginUnavailable(cause) => (Reason::CloudUnavailable, format!("Will retry: {cause}.")),
            Self::Credentials(message) => (Reason::CloudRejected, message),
            Self::Copy(cause) => {
                let advice = match cause {
                    Unreadable::Newer => "Run the release that wrote it.",
                    _ => {
                        "Delete the file whose name has \"record\" and the table group's id, to go on without it."
                    }
                };
                let what = "the copy of the record among the TcaplusDB cluster's files";
                (Reason::IncompatibleChange, format!("No change is made, since {what} {cause}. {advice}"))
            }
        };
        Ok(Report::new(status, reason, message).then(requeue).with_grace(awaits_credentials))
    }
}

/// Throttling cuts a large change into many reconciles, and each gets further. The rate limit already slows those;
/// a backoff on top would leave minutes between them.
pub(super) fn retry_after(error: &Error) -> Requeue {
    if error.is_throttled() { Requeue::Poll } else { Requeue::Backoff }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throttling_is_not_backed_off_from_as_an_outage_is() {
        let service = |code: &str| Error::Service {
            action: "CreateTables",
            fault: tcaplus_tencent::Fault { code: code.into(), message: String::new() },
        };
        for (error, requeue) in [
            (service("RequestLimitExceeded.UinLimitExceeded"), Requeue::Poll),
            (Error::Status(429), Requeue::Poll),
            (service("InternalError"), Requeue::Backoff),
            (Error::Status(503), Requeue::Backoff),
        ] {
            let report = Failure::Cloud(error).report(TcaplusStatus::default()).unwrap();
            assert_eq!(
                (report.reason, report.requeue),
                (Reason::CloudUnavailable, requeue),
                "{}",
                report.message
            );
        }
    }
}
