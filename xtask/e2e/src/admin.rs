//! A blocking JSON client, with the administrator's rights.

use std::{path::Path, sync::LazyLock};

use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tcaplus,
    ConfigMap,
    Secret,
    Event,
    Lease,
    Pod,
    ServiceAccount,
}

impl Kind {
    pub fn collection(self, namespace: &str) -> String {
        let (group, plural) = match self {
            Self::Tcaplus => ("apis/example.blazehu.com", "tcaplus"),
            Self::ConfigMap => ("api", "configmaps"),
            Self::Secret => ("api", "secrets"),
            Self::Pod => ("api", "pods"),
            Self::ServiceAccount => ("api", "serviceaccounts"),
            Self::Event => ("apis/events.k8s.io", "events"),
            Self::Lease => ("apis/coordination.k8s.io", "leases"),
        };
        format!("/{group}/v1/namespaces/{namespace}/{plural}")
    }
}

#[derive(Clone)]
pub struct Admin(Client);

impl Admin {
    pub fn new(kubeconfig: &Path) -> Self {
        RUNTIME.block_on(async {
            let (file, options) = (Kubeconfig::read_from(kubeconfig).unwrap(), KubeConfigOptions::default());
            Self(Client::try_from(Config::from_custom_kubeconfig(file, &options).await.unwrap()).unwrap())
        })
    }

    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// A refusal is its code and message. A `PATCH` is a JSON patch if it is an array, and else a merge patch.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, (u16, String)> {
        let content_type = match body {
            Some(Value::Array(_)) => "application/json-patch+json",
            _ if method == "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into_bytes()).unwrap();
        RUNTIME.block_on(self.0.request(request)).map_err(|error| match error {
            kube::Error::Api(status) => (status.code, status.message),
            other => (0, other.to_string()),
        })
    }

    #[track_caller]
    pub fn must(&self, method: &str, path: &str, body: Option<&Value>) -> Value {
        match self.call(method, path, body) {
            Ok(reply) => reply,
            Err((code, message)) => panic!("{method} {path}: {code} {message}"),
        }
    }
}
