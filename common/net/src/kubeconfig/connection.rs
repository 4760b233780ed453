//! A pool of connections that follows the login.

use std::sync::{Arc, Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Request, Response, StatusCode};
use kube::{Client, client::Body};

use super::{Cluster, Error, login::Credential, proxy, tls};

/// A pool of connections to a [`Cluster`].
pub struct Connection {
    cluster: Cluster,
    pool: Mutex<Option<(Arc<Credential>, Client)>>,
}

/// The right to send one request at once: nothing more waits for a login.
pub struct Ready<'a> {
    cluster: &'a Cluster,
    credential: Arc<Credential>,
    client: Client,
}

impl Cluster {
    /// A pool of connections that sends each request once.
    pub fn connect(&self) -> Connection {
        let mut cluster = self.clone();
        cluster.config.default_retry = false;
        Connection::new(cluster)
    }

    /// A client that is logged in, stays so, and has kube's retries. Call it within a tokio runtime.
    pub async fn client(&self) -> Result<kube::Client, Error> {
        let connection = Arc::new(Connection::new(self.clone()));
        connection.ready().await?;
        let send = move |request| {
            let connection = connection.clone();
            async move { connection.send_logged_in(request).await }
        };
        Ok(kube::Client::new(tower::service_fn(send), self.namespace()))
    }
}

impl Connection {
    fn new(cluster: Cluster) -> Self {
        Self { cluster, pool: Mutex::default() }
    }

    /// Logs in, if the last login has run out.
    pub async fn ready(&self) -> Result<Ready<'_>, Error> {
        let credential = self.cluster.login.credential().await?;
        let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let client = match &*pool {
            Some((used, client)) if Arc::ptr_eq(used, &credential) => client.clone(),
            _ => pool.insert((credential.clone(), self.client(&credential)?)).1.clone(),
        };
        Ok(Ready { cluster: &self.cluster, credential, client })
    }

    /// Drops the pooled connections, and keeps the login.
    pub fn reset(&self) {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// A login with no expiry is known to have run out only by a 401, so that gets one more try.
    async fn send_logged_in(&self, request: Request<Body>) -> Result<Response<Body>, Error> {
        let (head, body) = request.into_parts();
        let (ready, copy) = (self.ready().await?, body.try_clone());
        let credential = ready.credential.clone();
        let response = ready.send(Request::from_parts(head.clone(), body)).await?;
        match copy {
            Some(body) if response.status() == StatusCode::UNAUTHORIZED => {
                self.cluster.login.forget(&credential);
                self.ready().await?.send(Request::from_parts(head, body)).await
            }
            _ => Ok(response),
        }
    }

    fn client(&self, credential: &Credential) -> Result<Client, Error> {
        let mut config = self.cluster.config.clone();
        let auth = &mut config.auth_info;
        auth.token = credential.token.clone().map(Into::into);
        if let Some((certificate, key)) = &credential.identity {
            auth.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            auth.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        Client::try_from(config).map_err(|error| Error::Invalid(tls::explain_setup(&error)))
    }
}

impl Ready<'_> {
    /// Sends a request. After a 401 the next one gets fresh credentials.
    pub async fn send(self, request: Request<Body>) -> Result<Response<Body>, Error> {
        let response = self.client.send(request).await.map_err(|error| {
            let cause = tls::explain_handshake(&error);
            Error::Transport(match &self.cluster.config.proxy_url {
                Some(url) => format!("{cause}, through the proxy {}", proxy::shown(&url.to_string())),
                None => cause,
            })
        })?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.cluster.login.rejected(&self.credential);
        }
        Ok(response)
    }
}
