//! Reaches a cluster as kubectl does, for the operators and the plugin alike.
//!
//! kube makes the connection: TLS, proxies, impersonation. This module hands it a configuration that is already
//! resolved, with credentials that are already fetched, because kube 5.3 differs from kubectl here:
//!
//! | kube | kubectl, and here |
//! |---|---|
//! | Fails on an absent file or a repeated key, and takes `""` as a value. | Skips it; the last wins; unset. |
//! | Uses the pod's account after any error in a kubeconfig. | Only if there is no kubeconfig. |
//! | Sends credentials to an `http://` server. | Sends none. |
//! | Sends a token file's newline. | Trims it. |
//! | Runs a credential plugin three times for each client, blocking, and never after a 401. | Once, and after a 401. |
//! | Refreshes `oidc` without the issuer's CA, and loses a rotated refresh token. | Uses the CA, and saves it. |
//! | Sends loopback through `HTTPS_PROXY`, and fails on an empty entry in `NO_PROXY`. | Neither. |

mod cluster;
mod connection;
mod error;
mod files;
mod login;
mod overrides;
mod proxy;
mod tls;

pub use cluster::Cluster;
pub use connection::{Connection, Ready};
pub use error::Error;
pub use overrides::Overrides;
