//! One request: recorded, then forwarded or faulted.

use std::{error::Error, future::pending, net::SocketAddr, sync::Arc};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{Request, Response, StatusCode, header, request::Parts};
use http_body_util::{BodyExt, BodyStream, Either, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use serde_json::{Value, json};

use super::{Fault, Seen, Shared};

type Reply = Response<Either<UnsyncBoxBody<Bytes, hyper::Error>, Full<Bytes>>>;
/// Any error closes the client's connection, which is also how a server that is down should look.
type Close = Box<dyn Error + Send + Sync>;

pub(crate) async fn answer(shared: Arc<Shared>, request: Request<Incoming>) -> Result<Reply, Close> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let seen = Seen::new(&head);
    let index = {
        let mut log = shared.seen.lock().unwrap();
        log.push(seen.clone());
        log.len() - 1
    };
    let record = |reply: Reply| {
        shared.seen.lock().unwrap()[index].status = Some(reply.status().as_u16());
        reply
    };
    let forward = async { shared.upstream.send(head, body).await.map(record) };

    let Some(injection) = shared.rules.hit(&seen) else { return forward.await };
    match injection.fault() {
        Fault::Status(code) => made_up(code, status(code).to_string()).map(record),
        Fault::RetryAfter(seconds) => {
            let mut reply = made_up(429, status(429).to_string())?;
            reply.headers_mut().insert(header::RETRY_AFTER, seconds.into());
            Ok(record(reply))
        }
        Fault::GoneInStream => {
            made_up(200, format!("{}\n", json!({ "type": "ERROR", "object": status(410) }))).map(record)
        }
        Fault::EmptyStream => made_up(200, String::new()).map(record),
        Fault::Delay(delay) => {
            tokio::time::sleep(delay).await;
            forward.await
        }
        Fault::Hold => {
            injection.released().await;
            forward.await
        }
        Fault::HoldReply => {
            let reply = forward.await;
            injection.released().await;
            reply
        }
        Fault::HoldHeaders => {
            let (head, Either::Left(mut body)) = forward.await?.into_parts() else {
                unreachable!("it was forwarded")
            };
            let frames = stream::iter(body.frame().await).chain(BodyStream::new(body));
            Ok(Response::from_parts(head, Either::Left(StreamBody::new(frames).boxed_unsync())))
        }
        Fault::Hang => pending().await,
        Fault::Cut => Err("cut".into()),
        Fault::LoseReply => forward.await.and(Err("lost".into())),
    }
}

fn made_up(code: u16, body: String) -> Result<Reply, Close> {
    let mut reply = Response::builder().status(code).header(header::CONTENT_TYPE, "application/json");
    if code == StatusCode::TOO_MANY_REQUESTS {
        reply = reply.header(header::RETRY_AFTER, 1);
    }
    Ok(reply.body(Either::Right(body.into()))?)
}

/// A Kubernetes `Status`, with the reason that the API server gives for the code.
fn status(code: u16) -> Value {
    let reason = match code {
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        422 => "Invalid",
        429 => "TooManyRequests",
        500 => "InternalError",
        503 => "ServiceUnavailable",
        504 => "Timeout",
        _ => "",
    };
    json!({
        "apiVersion": "v1",
        "kind": "Status",
        "metadata": {},
        "status": "Failure",
        "message": "injected by the fault proxy",
        "reason": reason,
        "code": code,
    })
}

pub(crate) struct Upstream {
    addr: SocketAddr,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

impl Upstream {
    pub(crate) fn new(addr: SocketAddr, ca_pem: &[u8]) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca_pem).flatten());
        assert!(!roots.is_empty(), "the CA bundle holds no PEM certificate");
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is what kube links")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions of TLS")
            .with_root_certificates(roots)
            .with_no_client_auth();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let connector =
            HttpsConnectorBuilder::new().with_tls_config(tls).https_only().enable_http1().wrap_connector(tcp);
        Self { addr, client: Client::builder(TokioExecutor::new()).build(connector) }
    }

    async fn send(&self, mut head: Parts, body: Bytes) -> Result<Reply, Close> {
        let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
        head.uri = format!("https://{}{path}", self.addr).parse()?;
        let reply = self.client.request(Request::from_parts(head, body.into())).await;
        let reply =
            reply.inspect_err(|error| eprintln!("fault-proxy: the server did not answer: {error:?}"))?;
        Ok(reply.map(|body| Either::Left(body.boxed_unsync())))
    }
}
