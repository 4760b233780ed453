//! Certificates in a kubeconfig, and plain words for those that Go takes and rustls does not.

use std::{error::Error as StdError, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::client::RustlsTlsError;
use rustls::{
    CertificateError, InconsistentKeys,
    pki_types::{CertificateDer, pem::PemObject},
};

use super::{Error, files::Entry};

/// Go skips the line breaks that `base64` puts in.
pub(crate) fn unwrapped(base64: &str) -> String {
    base64.split_ascii_whitespace().collect()
}

pub(crate) fn has_client_certificate(user: &Entry) -> bool {
    user.text("client-certificate").or(user.text("client-certificate-data")).is_some()
}

/// The content of `FIELD-data`, or else of the file that `FIELD` names.
pub(crate) fn pem(entry: &Entry, field: &str) -> Result<Option<Vec<u8>>, Error> {
    let content = match (entry.text(&format!("{field}-data")), entry.text(field)) {
        (Some(data), _) => {
            BASE64_STANDARD.decode(unwrapped(data)).map_err(|_| format!("{field}-data is not base64"))
        }
        (None, Some(path)) => {
            std::fs::read(path).map_err(|error| format!("cannot read {field} {path}: {error}"))
        }
        (None, None) => return Ok(None),
    };
    content.map(Some).map_err(Error::Invalid)
}

pub(crate) fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let found = Vec::from_iter(CertificateDer::pem_slice_iter(pem).flatten().map(|der| der.to_vec()));
    match found.is_empty() {
        true => Err(Error::Invalid("the certificate authority holds no PEM certificate".into())),
        false => Ok(found),
    }
}

/// Why kube could not build a client.
pub(crate) fn explain_setup(error: &kube::Error) -> String {
    let kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause)) = error else {
        return error.to_string();
    };
    match (cause, verifier_error(cause)) {
        (_, Some(webpki::Error::UnsupportedCertVersion)) => {
            "the client certificate is X.509 v1, and only v3 is supported; issue it again with an extension, such as \
             extendedKeyUsage=clientAuth"
        }
        (rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch), _) => {
            "the client key does not belong to the client certificate"
        }
        (rustls::Error::General(_), _) => {
            "the client key is not RSA of 2048 bits or more, ECDSA on P-256 or P-384, or Ed25519; issue another"
        }
        _ => return error.to_string(),
    }
    .into()
}

/// Why a request got no answer. Only the innermost cause says anything.
pub(crate) fn explain_handshake(error: &(dyn StdError + 'static)) -> String {
    // `source` skips the error that an I/O error wraps.
    let causes = std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    });
    let root = causes.last().unwrap_or(error);
    let Some(tls @ rustls::Error::InvalidCertificate(fault)) = root.downcast_ref() else {
        return root.to_string();
    };
    match (fault, verifier_error(tls)) {
        (_, Some(webpki::Error::UnsupportedCertVersion)) => {
            "the server's certificate is X.509 v1, and only v3 is supported"
        }
        (_, Some(webpki::Error::CaUsedAsEndEntity)) => {
            "the server presents a CA's own certificate; issue it one without CA:TRUE"
        }
        (CertificateError::UnknownIssuer, _) => {
            "the server's certificate is not signed by the certificate authority that is trusted"
        }
        (
            CertificateError::UnsupportedSignatureAlgorithmContext { .. }
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            _,
        ) => "the server's certificate is signed with SHA-1 or on P-521",
        _ => return root.to_string(),
    }
    .into()
}

fn verifier_error(error: &rustls::Error) -> Option<&webpki::Error> {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else { return None };
    other.0.downcast_ref()
}
