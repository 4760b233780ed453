use tcaplus_api::{Reason, TcaplusStatus};
use tcaplus_runtime::api_server::ApiError;
use tcaplus_sync::{Fault, Report, Requeue};
use tcaplus_tencent::Error;

/// Why a reconcile could not go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error(transparent)]
    Cloud(#[from] Error),
    #[error("{0}")]
    Credentials(String),
    #[error("{0}")]
    LoginUnavailable(String),
}

impl Failure {
    /// Trouble with the API server is not reported: that is where the report would go.
    pub fn report(self, status: TcaplusStatus) -> Result<Report, ApiError> {
        let requeue = if let Self::Cloud(error) = &self { retry_after(error) } else { Requeue::Backoff };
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
        };
        Ok(Report::new(status, reason, message).then(requeue))
    }
}

/// Throttling cuts a large change into many reconciles, and each gets further. The rate limit already slows those;
/// a backoff on top would leave minutes between them.
pub(super) fn retry_after(error: &Error) -> Requeue {
    if error.is_throttled() { Requeue::Poll } else { Requeue::Backoff }
}

pub(super) fn fault(fault: &tcaplus_tencent::Fault) -> Fault {
    Fault { message: fault.to_string(), transient: fault.is_transient() }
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
