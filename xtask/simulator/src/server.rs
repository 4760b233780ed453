//! HTTP: each call is logged, shown to the hook, delayed, and then meets its fate.

use std::{error::Error, future::pending, time::Instant};

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, header::CONTENT_TYPE, request::Parts};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot, task::spawn_blocking, time::sleep};

use crate::{
    Call, EXCHANGE, Fate, Handle, api,
    auth::{self, Claim},
    refusal::Refusal,
};

const LARGEST_REQUEST: usize = 10 << 20;

/// An error closes the connection.
type Answer = Result<Response<Full<Bytes>>, Box<dyn Error + Send + Sync>>;

pub(crate) async fn serve(listener: std::net::TcpListener, handle: Handle, mut stop: oneshot::Receiver<()>) {
    let listener = TcpListener::from_std(listener).expect("the runtime takes the socket");
    loop {
        let accepted = tokio::select! {
            _ = &mut stop => return,
            accepted = listener.accept() => accepted,
        };
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => {
                let handle = handle.clone();
                let service = service_fn(move |request| route(handle.clone(), request));
                // With half-closes allowed, a call is carried out even if its caller dies after sending it.
                tokio::spawn(
                    http1::Builder::new().half_close(true).serve_connection(TokioIo::new(stream), service),
                );
            }
            Err(error) => eprintln!("simulator: cannot accept a connection: {error}"),
        }
    }
}

async fn route(handle: Handle, request: Request<Incoming>) -> Answer {
    let (head, body) = request.into_parts();
    match (&head.method, head.uri.path()) {
        (&Method::GET, "/tables") => ok(&json!(handle.all_tables())),
        (&Method::POST, "/") => {
            let body = Limited::new(body, LARGEST_REQUEST).collect().await?.to_bytes();
            call(&handle, &head, &body).await
        }
        _ => bare(StatusCode::NOT_FOUND.as_u16()),
    }
}

async fn call(handle: &Handle, head: &Parts, body: &[u8]) -> Answer {
    let action = auth::header(head, "x-tc-action").unwrap_or_default();
    let call = Call {
        action: action.to_owned(),
        body: serde_json::from_slice(body).unwrap_or_default(),
        is_write: !action.starts_with("Describe") && action != EXCHANGE,
        at: Instant::now(),
        secret_id: Claim::of(head).map(|claim| claim.secret_id.to_owned()).unwrap_or_default(),
        reply: None,
    };
    let (index, admitted, hook, latency) = {
        let mut cloud = handle.cloud();
        cloud.calls.push(call.clone());
        (
            cloud.calls.len() - 1,
            cloud.behaviour.admit(&call),
            cloud.behaviour.hook.clone(),
            cloud.behaviour.latency,
        )
    };
    let fate = match hook {
        Some(hook) => {
            let call = call.clone();
            spawn_blocking(move || hook.lock().expect("the hook has not panicked")(&call)).await?
        }
        None => Fate::Serve,
    };
    let delay = if let Fate::Delay(delay) = fate { latency + delay } else { latency };
    if !delay.is_zero() {
        sleep(delay).await;
    }

    let reply = {
        let mut cloud = handle.cloud();
        if cloud.behaviour.outage {
            return bare(StatusCode::SERVICE_UNAVAILABLE.as_u16());
        }
        let mut carry_out = || {
            if !admitted {
                return Err(Refusal::new(
                    "RequestLimitExceeded",
                    "The number of requests exceeds the limit.",
                ));
            }
            if action == EXCHANGE {
                return api::sts::exchange(&mut cloud, head, &call.body);
            }
            auth::check(head, body, &cloud.keys)?;
            api::dispatch(&mut cloud, head, &call.body)
        };
        let injected = |code| Refusal::new(code, "A test asked for this failure.");
        let result = match &fate {
            Fate::LoseRequest => return Err("the request is lost".into()),
            Fate::Late => {
                if auth::check(head, body, &cloud.keys).is_ok() {
                    cloud.behaviour.late.push((head.clone(), call.body));
                }
                return Err("the request is still on its way".into());
            }
            Fate::Status(code) => return bare(*code),
            Fate::Reply(response) => return ok(&json!({ "Response": response })),
            Fate::Fail(code) => Err(injected(code)),
            Fate::ServeThenFail(code) => carry_out().and(Err(injected(code))),
            Fate::Serve | Fate::Delay(_) | Fate::LoseReply | Fate::Hang => carry_out(),
        };
        let reply = api::render(result, &cloud);
        let is_kept = !cloud.behaviour.drops_replies || reply["Error"]["Code"].is_string();
        cloud.calls[index].reply = is_kept.then(|| reply.clone());
        reply
    };
    match fate {
        Fate::LoseReply => Err("the reply is lost".into()),
        Fate::Hang => pending().await,
        _ => ok(&json!({ "Response": reply })),
    }
}

fn ok(body: &Value) -> Answer {
    Ok(Response::builder().header(CONTENT_TYPE, "application/json").body(body.to_string().into())?)
}

fn bare(status: u16) -> Answer {
    Ok(Response::builder().status(status).body(Full::default())?)
}
