//! The operator's own identity, and who may use it.

use tcaplus_tencent::{Credentials, Login, LoginError};

use crate::steps::Failure;

/// A role that resources without a Secret use, in the namespaces that an administrator has listed.
pub(crate) struct OwnIdentity {
    pub login: Login,
    pub namespaces: Vec<String>,
}

pub(super) async fn credentials(own: Option<&OwnIdentity>, namespace: &str) -> Result<Credentials, Failure> {
    let Some(own) = own.filter(|own| own.namespaces.iter().any(|listed| listed == namespace)) else {
        return Err(Failure::Credentials(format!(
            "Namespace \"{namespace}\" may not use the operator's own identity. Set \
             spec.target.credentialsSecretRef, or have it listed in --tencent-identity-namespace."
        )));
    };
    own.login.credentials().await.map_err(|error| match error {
        LoginError::Unavailable(cause) => Failure::LoginUnavailable(cause),
        LoginError::Refused(cause) => Failure::Credentials(format!(
            "The operator {cause}. Check that the role trusts this cluster's OIDC provider and audience."
        )),
        error => Failure::Credentials(format!("The operator's own identity is unusable: {error}.")),
    })
}
