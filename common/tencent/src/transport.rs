//! HTTP and TLS. Reads share a pool of connections; each write gets a connection of its own.

use std::{error::Error as StdError, time::Duration};

use bytes::Bytes;
use http::{Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{body::Incoming, client::conn::http1};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use rustls::{ClientConfig, RootCertStore};
use tokio::time::{Instant, timeout, timeout_at};
use tower::ServiceExt;

use crate::{
    Endpoint, Error, network_error,
    route::{NoTunnel, Route},
};

const LARGEST_REPLY: usize = 64 << 20;
const IDLE_CONNECTION: Duration = Duration::from_secs(30);

pub(crate) struct Transport {
    uri: Uri,
    timeout: Duration,
    connector: HttpsConnector<Route>,
    pool: Client<HttpsConnector<Route>, Full<Bytes>>,
}

impl Transport {
    /// Loads the system's CA certificates if the endpoint or its proxy needs them.
    pub(crate) fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, Error> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is what kube links")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions of TLS");
        let proxy = endpoint.proxy().cloned();
        let tls = if endpoint.is_https()
            || proxy.as_ref().is_some_and(|it| it.url().scheme_str() == Some("https"))
        {
            tls.with_native_roots().map_err(|_| Error::NoRoots)?
        } else {
            tls.with_root_certificates(RootCertStore::empty())
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tls = tls.with_no_client_auth();
        let with_tls =
            || HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
        // Less than the call's own time, so that a silent proxy is named as the cause.
        let patience = timeout * 3 / 4;
        let connector = with_tls().wrap_connector(Route {
            tls: with_tls().wrap_connector(tcp.clone()),
            tcp,
            proxy,
            patience,
        });
        let pool = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_CONNECTION)
            .build(connector.clone());
        Ok(Self { uri: endpoint.uri().clone(), timeout, connector, pool })
    }

    /// Sends a request that is safe to repeat.
    pub(crate) async fn read(&self, mut request: Request<Full<Bytes>>) -> Result<Bytes, Error> {
        *request.uri_mut() = self.uri.clone();
        let exchange = async {
            match self.pool.request(request).await {
                Ok(response) => body(response).await,
                Err(error) if error.is_connect() => Err(unreachable(&error)),
                Err(error) => Err(no_reply(&error)),
            }
        };
        timeout(self.timeout, exchange).await.unwrap_or(Err(Error::NoReply))
    }

    /// Sends a request at most once, if `may_write` still agrees when the connection is ready.
    ///
    /// A pool could send it again. It could also pick a connection that died while idle, and so leave
    /// the fate of a write unknown that never arrived.
    pub(crate) async fn write(
        &self,
        request: Request<Full<Bytes>>,
        timeout: Duration,
        may_write: &(dyn Fn() -> bool + Send + Sync),
    ) -> Result<Bytes, Error> {
        let deadline = Instant::now() + timeout;
        let connect = async {
            let stream = self
                .connector
                .clone()
                .oneshot(self.uri.clone())
                .await
                .map_err(|error| unreachable(&*error))?;
            http1::handshake(stream).await.map_err(|error| unreachable(&error))
        };
        let (mut sender, connection) =
            timeout_at(deadline, connect).await.unwrap_or(Err(Error::Unreachable("it timed out")))?;
        if !may_write() {
            return Err(Error::Fenced);
        }
        // The connection is driven here and not spawned, so nothing is sent after this call has ended.
        let exchange = async {
            let reply = async move {
                body(sender.send_request(request).await.map_err(|error| no_reply(&error))?).await
            };
            tokio::pin!(reply);
            tokio::select! {
                biased;
                reply = &mut reply => return reply,
                _ = connection => {}
            }
            reply.await
        };
        timeout_at(deadline, exchange).await.unwrap_or(Err(Error::NoReply))
    }
}

async fn body(response: Response<Incoming>) -> Result<Bytes, Error> {
    if response.status() != StatusCode::OK {
        return Err(Error::Status(response.status().as_u16()));
    }
    match Limited::new(response.into_body(), LARGEST_REPLY).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Error::Malformed("is larger than 64 MiB")),
        Err(error) => Err(no_reply(&*error)),
    }
}

fn no_reply(error: &(dyn StdError + 'static)) -> Error {
    tracing::debug!(?error, "the TcaplusDB API did not reply");
    Error::NoReply
}

fn unreachable(error: &(dyn StdError + 'static)) -> Error {
    tracing::debug!(?error, "cannot connect to the TcaplusDB API");
    match network_error::chain(error).find_map(|cause| cause.downcast_ref()) {
        Some(NoTunnel(problem)) => Error::NoTunnel(problem.clone()),
        None => Error::Unreachable(network_error::of(error)),
    }
}
