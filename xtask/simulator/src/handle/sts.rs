//! Steering keyless login.

use std::time::Duration;

use jiff::Timestamp;

use super::Handle;

impl Handle {
    /// Makes STS take this token, and no longer the one before.
    pub fn set_web_identity_token(&self, token: &str) {
        token.clone_into(&mut self.cloud().sts.token);
    }

    /// Makes the credentials that STS gives from now on expire after this long, whatever is asked for.
    pub fn set_longest_session(&self, life: Duration) {
        self.cloud().sts.longest_life = life;
    }

    /// Makes all credentials that STS has given expire now.
    pub fn end_sessions(&self) {
        for expires in self.cloud().keys.values_mut().filter_map(|key| key.expires.as_mut()) {
            *expires = Timestamp::UNIX_EPOCH;
        }
    }
}
