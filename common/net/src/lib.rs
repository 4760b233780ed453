//! How the operators and the plugin reach other hosts: through which proxy, and with which kubeconfig.

#![warn(missing_docs)]

#[cfg(feature = "kubeconfig")]
pub mod kubeconfig;
pub mod proxy;
