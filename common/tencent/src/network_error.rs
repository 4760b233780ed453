//! Why a connection failed, in fixed words: the libraries' own can hold addresses and times.

use std::{error::Error, io};

/// An error and all that led to it.
pub(crate) fn chain<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        // An `io::Error`'s `source` skips the error that it wraps.
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

pub(crate) fn of(error: &(dyn Error + 'static)) -> &'static str {
    let named = chain(error).find_map(|cause| {
        match (cause.downcast_ref(), cause.downcast_ref().map(io::Error::kind)) {
            (Some(rustls::Error::InvalidCertificate(_)), _) => Some("its certificate is not trusted"),
            (Some(_), _) => Some("the TLS handshake failed"),
            (_, Some(io::ErrorKind::ConnectionRefused)) => Some("the connection was refused"),
            _ => (cause.to_string() == "dns error").then_some("its name does not resolve"),
        }
    });
    named.unwrap_or("the network failed")
}
