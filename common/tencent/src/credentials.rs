//! An account's API key.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Temporary tokens run to a few thousand bytes; anything longer is a file pasted by mistake.
const LONGEST: usize = 8192;

/// A secret id and key, with the token that temporary ones need. `Debug` shows none of them.
#[derive(Clone)]
pub struct Credentials {
    pub(crate) id: String,
    pub(crate) key: String,
    pub(crate) token: Option<String>,
    session: Option<Arc<Session>>,
}

/// What the copies of a role's credentials share.
struct Session {
    /// No secret id can equal it, since it has a space.
    account: String,
    rejected: AtomicBool,
}

/// Why values are not [`Credentials`]. It names the part, never its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CredentialsError {
    /// The named part is blank.
    #[error("the {0} is empty")]
    Empty(&'static str),
    /// The named part cannot be sent in a header.
    #[error("the {0} has a space, a line break or a non-ASCII character inside it")]
    Malformed(&'static str),
    /// The named part is too long to be real.
    #[error("the {0} is longer than {LONGEST} bytes")]
    TooLong(&'static str),
}

impl Credentials {
    /// Checks each value after trimming the whitespace around it. A blank token is no token.
    pub fn new(id: &str, key: &str, token: Option<&str>) -> Result<Self, CredentialsError> {
        let token = token.filter(|token| !token.trim().is_empty());
        Ok(Self {
            id: checked("secret id", id)?,
            key: checked("secret key", key)?,
            token: token.map(|token| checked("security token", token)).transpose()?,
            session: None,
        })
    }

    pub(crate) fn of_role(self, arn: &str) -> Self {
        let session = Session { account: format!("role {arn}"), rejected: false.into() };
        Self { session: Some(Arc::new(session)), ..self }
    }

    /// Whose rate limit a call counts against. For a role, it stays the same over renewals.
    pub(crate) fn account(&self) -> &str {
        self.session.as_ref().map_or(&self.id, |session| &session.account)
    }

    /// Equal only for credentials that may see the same things. A secret id alone proves nothing.
    pub(crate) fn proof(&self) -> [&str; 3] {
        match &self.session {
            Some(session) => [&session.account, "", ""],
            None => [&self.id, &self.key, self.token.as_deref().unwrap_or_default()],
        }
    }

    /// The service no longer knows them, so a role's are due for renewal whatever their age.
    pub(crate) fn reject(&self) {
        if let Some(session) = &self.session {
            session.rejected.store(true, Relaxed);
        }
    }

    pub(crate) fn was_rejected(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.rejected.load(Relaxed))
    }

    /// Every value that must not be shown, longest first in case one contains another.
    pub(crate) fn secrets(&self) -> Vec<&str> {
        let mut secrets = vec![self.id.as_str(), self.key.as_str()];
        secrets.extend(self.token.as_deref());
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }
}

fn checked(part: &'static str, value: &str) -> Result<String, CredentialsError> {
    match value.trim() {
        "" => Err(CredentialsError::Empty(part)),
        value if value.len() > LONGEST => Err(CredentialsError::TooLong(part)),
        value if !value.bytes().all(|byte| byte.is_ascii_graphic()) => Err(CredentialsError::Malformed(part)),
        value => Ok(value.to_owned()),
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_whitespace_is_forgiven_and_nothing_is_shown() {
        let credentials = Credentials::new(" my-id\n", "my-key\r\n", Some("\n")).unwrap();
        assert_eq!(credentials.secrets(), ["my-key", "my-id"]);
        assert_eq!(format!("{credentials:?}"), "Credentials { .. }");
    }

    #[test]
    fn a_bad_value_is_named_by_its_part() {
        let error = |id, key, token| Credentials::new(id, key, token).unwrap_err();
        let long = "x".repeat(LONGEST + 1);
        assert_eq!(error("\n", "key", None), CredentialsError::Empty("secret id"));
        assert_eq!(error("id", "a\nb", None), CredentialsError::Malformed("secret key"));
        assert_eq!(error("id", "key", Some(&long)), CredentialsError::TooLong("security token"));
    }
}
