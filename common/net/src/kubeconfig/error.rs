/// Why a cluster cannot be reached. No message holds a token, a key or a password.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no kubeconfig, and this is no pod.
    #[error("no cluster is configured ({0}); point KUBECONFIG at one, or run this as a pod")]
    NotConfigured(String),
    /// A kubeconfig, a flag or a proxy variable is wrong.
    #[error("{0}")]
    Invalid(String),
    /// No credentials could be fetched.
    #[error("{0}")]
    Login(String),
    /// The request got no answer.
    #[error("{0}")]
    Transport(String),
}
