//! The way to an endpoint: direct, or through a proxy.
//!
//! A proxy is only ever asked for a tunnel, even for plain HTTP. So it cannot send a request again, and until the
//! tunnel is open no byte of one has left.

use std::{
    error::Error as StdError,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use http::Uri;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::{
    client::{
        legacy::connect::{
            HttpConnector,
            proxy::{SocksV5, Tunnel},
        },
        proxy::matcher::Matcher,
    },
    rt::TokioIo,
};
use tcaplus_net::proxy::Proxy;
use tokio::{net::TcpStream, time::timeout};
use tower::{Service, ServiceExt};

use crate::network_error;

type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;
type BoxError = Box<dyn StdError + Send + Sync>;
/// hyper-util does not export it.
type TunnelError = <Tunnel<HttpConnector> as Service<Uri>>::Error;

/// Opens the connection over which the endpoint's own TLS then runs.
#[derive(Clone)]
pub(crate) struct Route {
    pub tcp: HttpConnector,
    /// For a proxy that is itself reached over TLS.
    pub tls: HttpsConnector<HttpConnector>,
    pub proxy: Option<Proxy>,
    /// How long the proxy gets to open a tunnel.
    pub patience: Duration,
}

/// Names the proxy, without its password, and what went wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoTunnel(pub String);

impl Route {
    async fn open(self, to: Uri) -> Result<Stream, BoxError> {
        let Some(proxy) = &self.proxy else { return Ok(Stream::Http(self.tcp.oneshot(to).await?)) };
        let opened = timeout(self.patience, self.tunnel(proxy, to)).await;
        let problem = match opened {
            Ok(Ok(stream)) => return Ok(stream),
            Ok(Err(error)) => match (error.downcast_ref(), network_error::of(&*error)) {
                (Some(TunnelError::ProxyAuthRequired), _) => "it wants another user or password",
                (Some(TunnelError::TunnelUnsuccessful), _) => {
                    "it refused the login or the destination, or cannot reach that"
                }
                (_, cause) => cause,
            },
            Err(_) => "it timed out",
        };
        Err(NoTunnel(format!("the proxy {proxy} opened no tunnel: {problem}")).into())
    }

    async fn tunnel(&self, proxy: &Proxy, to: Uri) -> Result<Stream, BoxError> {
        // It takes the login out of the URL, and decodes it.
        let way = Matcher::builder().all(proxy.url().to_string()).build().intercept(&to).ok_or("no proxy")?;
        if matches!(way.uri().scheme_str(), Some("socks5" | "socks5h")) {
            return Ok(Stream::Http(SocksV5::new(way.uri().clone(), self.tcp.clone()).oneshot(to).await?));
        }
        let tunnel = Tunnel::new(way.uri().clone(), self.tls.clone());
        let tunnel = match way.basic_auth() {
            Some(login) => tunnel.with_auth(login.clone()),
            None => tunnel,
        };
        Ok(tunnel.oneshot(to).await?)
    }
}

impl Service<Uri> for Route {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, to: Uri) -> Self::Future {
        Box::pin(self.clone().open(to))
    }
}
