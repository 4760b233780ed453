//! Credentials that are fetched: when to fetch them again, and that only one caller does.

mod exec;
mod oidc;

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{Error, files::Entry, tls};

/// As in client-go. The kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_PERIOD: Duration = Duration::from_secs(60);
/// An operator logs in no faster than this, whether after failures, 401s or credentials that have already expired.
const LEAST_PERIOD: Duration = Duration::from_secs(2);

#[derive(Default, PartialEq)]
pub(crate) struct Credential {
    pub token: Option<String>,
    /// A certificate and its key, as PEM.
    pub identity: Option<(String, String)>,
}

impl Credential {
    fn bearer(token: &str, origin: &str) -> Result<Self, Error> {
        let token = token.trim_start_matches('\u{feff}').trim();
        if token.is_empty() || !token.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
            return Err(Error::Login(format!("the token of {origin} is not one line of ASCII")));
        }
        Ok(Self { token: Some(token.into()), identity: None })
    }
}

/// With the time until which it is good, if there is one.
type Fetched = (Credential, Option<Timestamp>);

enum Source {
    Fixed(Option<String>),
    /// `last` stands in while the file cannot be read.
    TokenFile {
        path: String,
        last: Option<String>,
    },
    Exec(Box<exec::Plugin>),
    Oidc(Box<oidc::Provider>),
}

#[derive(Default)]
struct Held {
    last: Option<Result<Arc<Credential>, Error>>,
    until: Option<Timestamp>,
    last_rejection: Option<Instant>,
}

pub(crate) struct Login {
    source: Arc<tokio::sync::Mutex<Source>>,
    held: Mutex<Held>,
}

impl Login {
    pub fn new(user: &Entry, cluster: &Entry) -> Result<Self, Error> {
        let token = user.text("token").map(str::to_owned);
        let has_own = token.is_some() || user.text("username").is_some() || tls::has_client_certificate(user);
        let source = match (user.text("tokenFile"), user.fields["auth-provider"]["name"].as_str()) {
            (Some(path), _) => Source::TokenFile { path: path.into(), last: token },
            (None, Some("oidc")) if token.is_none() => Source::Oidc(oidc::Provider::new(user).into()),
            (None, Some(name)) if token.is_none() => {
                let advice = "kubectl has dropped it too; use its exec credential plugin";
                return Err(Error::Invalid(format!("the auth-provider {name:?} is not supported: {advice}")));
            }
            _ if user.fields["exec"].is_object() && !has_own => {
                Source::Exec(exec::Plugin::new(user, cluster)?.into())
            }
            _ => Source::Fixed(token),
        };
        Ok(Self { source: Arc::new(source.into()), held: Mutex::default() })
    }

    /// The same `Arc` for as long as connections that were made with it are good.
    pub async fn credential(self: &Arc<Self>) -> Result<Arc<Credential>, Error> {
        if let Some(current) = self.current() {
            return current;
        }
        let mut source = self.source.clone().lock_owned().await;
        if let Some(fetched_meanwhile) = self.current() {
            return fetched_meanwhile;
        }
        // As a task, so that a login which outlasts the caller's deadline still serves the next caller.
        let this = self.clone();
        let fetch = tokio::spawn(async move { this.keep(source.fetch().await) });
        fetch.await.map_err(|error| Error::Login(format!("the login was cut short: {error}")))?
    }

    /// The server answered 401 to these credentials.
    pub fn rejected(&self, credential: &Arc<Credential>) {
        let is_due = self.held().last_rejection.is_none_or(|last| last.elapsed() > LEAST_PERIOD);
        if is_due {
            self.forget(credential);
        }
    }

    /// The next caller logs in again, unless another has done so since these were fetched.
    pub fn forget(&self, credential: &Arc<Credential>) {
        let held = &mut *self.held();
        if matches!(&held.last, Some(Ok(last)) if Arc::ptr_eq(last, credential)) {
            *held = Held { last_rejection: Some(Instant::now()), ..Held::default() };
        }
    }

    fn current(&self) -> Option<Result<Arc<Credential>, Error>> {
        let held = self.held();
        held.last.clone().filter(|_| held.until.is_none_or(|end| Timestamp::now() < end))
    }

    fn keep(&self, fetched: Result<Fetched, Error>) -> Result<Arc<Credential>, Error> {
        let (held, soonest) = (&mut *self.held(), Timestamp::now() + LEAST_PERIOD);
        held.until = fetched.as_ref().map_or(Some(soonest), |(_, until)| until.map(|end| end.max(soonest)));
        let next = fetched.map(|(credential, _)| match held.last.take() {
            Some(Ok(same)) if *same == credential => same,
            _ => Arc::new(credential),
        });
        held.last.insert(next).clone()
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source {
    async fn fetch(&mut self) -> Result<Fetched, Error> {
        match self {
            Self::Fixed(None) => Ok((Credential::default(), None)),
            Self::Fixed(Some(token)) => Ok((Credential::bearer(token, "the kubeconfig or --token")?, None)),
            Self::TokenFile { path, last } => {
                let token = match std::fs::read_to_string(&path) {
                    Ok(token) if !token.trim().is_empty() => last.insert(token),
                    unread => last.as_ref().ok_or_else(|| {
                        let problem = unread.map_or_else(|error| error.to_string(), |_| "it is empty".into());
                        Error::Login(format!("cannot read the token file {path}: {problem}"))
                    })?,
                };
                Ok((Credential::bearer(token, path)?, Some(Timestamp::now() + TOKEN_FILE_PERIOD)))
            }
            Self::Exec(plugin) => plugin.run().await,
            Self::Oidc(provider) => provider.token().await,
        }
    }
}
