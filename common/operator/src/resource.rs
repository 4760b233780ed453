//! A resource at rest ([`Stored`]) and in a reconcile ([`Resource`]), and the two writes that a reconcile makes to it.

use std::{ops::Deref, rc::Rc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{
    api::{ObjectMeta, Patch},
    core::Request,
};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tcaplus_api::{CHANGE_CAUSE_ANNOTATION, RECYCLE_FINALIZER, Reason, Tcaplus, TcaplusSpec, TcaplusStatus};
use tcaplus_runtime::{
    api_server::{Accept, ApiError, ApiServer, requests, wire::Object},
    key::Key,
};

use crate::packed::Packed;

/// Builds requests for Tcaplus resources in one namespace, or in all.
pub fn resources(namespace: Option<&str>) -> Request {
    requests::<Tcaplus>(namespace)
}

/// A namespace's Role goes before its resources, and the operator can then no longer take its finalizer off them.
pub(crate) fn stranded_advice(namespace: &str, name: Option<&str>) -> String {
    let which = name.map_or_else(
        || format!("$(kubectl -n {namespace} get tcaplus -o name)"),
        |name| format!("tcaplus/{name}"),
    );
    format!(
        "If namespace {namespace} is being deleted, this ends the deletion and leaves the tables as they are: \
         kubectl -n {namespace} patch {which} --type=merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'"
    )
}

/// Why an object cannot be read as a Tcaplus. Only a CRD other than ours lets one in.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Undecodable {
    #[error("it has no spec")]
    NoSpec,
    #[error("it must set exactly one of configMapTemplate and configMapRef")]
    Variant,
    #[error("spec: {0}")]
    Spec(serde_json::Error),
    #[error("status: {0}")]
    Status(serde_json::Error),
}

pub(crate) fn decode_spec(raw: Option<&RawValue>) -> Result<TcaplusSpec, Undecodable> {
    checked(raw.map(|raw| serde_json::from_str(raw.get())))
}

fn checked(spec: Option<serde_json::Result<TcaplusSpec>>) -> Result<TcaplusSpec, Undecodable> {
    let spec = spec.ok_or(Undecodable::NoSpec)?.map_err(Undecodable::Spec)?;
    if spec.config_map_template.is_some() == spec.config_map_ref.is_some() {
        return Err(Undecodable::Variant);
    }
    Ok(spec)
}

/// Spec and status are kept as JSON text, which takes a fraction of the memory of the decoded structs.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub uid: Rc<str>,
    pub version: Rc<str>,
    pub generation: i64,
    pub deleting: bool,
    /// Deleted with `--cascade=orphan`.
    pub orphaning: bool,
    finalizers: Rc<[String]>,
    change_cause: Option<Rc<str>>,
    spec: Option<Packed>,
    status: Option<Packed>,
}

impl Stored {
    pub fn new(object: &Object<'_>) -> Self {
        let meta = &object.metadata;
        let deleting = meta.deletion_timestamp.is_some();
        Self {
            uid: meta.uid.as_ref().into(),
            version: meta.resource_version.as_ref().into(),
            generation: meta.generation,
            deleting,
            orphaning: deleting && meta.finalizers.iter().any(|finalizer| finalizer == "orphan"),
            finalizers: meta.finalizers.as_slice().into(),
            change_cause: meta.annotation(CHANGE_CAUSE_ANNOTATION).map(Into::into),
            spec: object.spec.map(|raw| Packed::new(raw.get())),
            status: object.status.map(|raw| Packed::new(raw.get())),
        }
    }

    /// Whether status describes this generation.
    pub fn is_observed(&self) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Observed {
            observed_generation: i64,
        }
        let observed = self.status.as_ref().and_then(|status| status.decode::<Observed>().ok());
        observed.is_some_and(|status| status.observed_generation == self.generation)
    }
}

/// A Tcaplus resource during one reconcile.
#[derive(Debug)]
pub struct Resource {
    /// Its namespace and name.
    pub key: Key,
    /// With as much of its metadata as a reconcile goes by.
    object: Tcaplus,
    pub(crate) stored: Stored,
    /// The resourceVersion at the start of the reconcile, then the one after each write.
    pub(crate) versions: Vec<Rc<str>>,
}

impl Deref for Resource {
    type Target = Tcaplus;

    fn deref(&self) -> &Tcaplus {
        &self.object
    }
}

impl Resource {
    pub(crate) fn decode(key: Key, stored: Stored) -> Result<Self, Undecodable> {
        let spec = checked(stored.spec.as_ref().map(Packed::decode))?;
        let status = stored.status.as_ref().map(Packed::decode);
        let status = status.transpose().map_err(Undecodable::Status)?.unwrap_or_default();
        let finalizers = stored.finalizers.iter().cloned().chain(stored.orphaning.then(|| "orphan".into()));
        let metadata = ObjectMeta {
            namespace: Some(key.namespace().into()),
            name: Some(key.name().into()),
            uid: Some(stored.uid.to_string()),
            generation: Some(stored.generation),
            deletion_timestamp: stored.deleting.then(|| Time(Default::default())),
            finalizers: Some(finalizers.collect()),
            annotations: stored
                .change_cause
                .as_deref()
                .map(|it| [(CHANGE_CAUSE_ANNOTATION.into(), it.into())].into()),
            ..ObjectMeta::default()
        };
        let object = Tcaplus { metadata, spec, status: Some(status) };
        Ok(Self { key, object, versions: vec![stored.version.clone()], stored })
    }

    /// Its status, as last stored in the cluster.
    pub fn status(&self) -> &TcaplusStatus {
        self.object.status.as_ref().expect("a resource is decoded with a status")
    }

    /// Its `metadata.uid`.
    pub fn uid(&self) -> &str {
        &self.stored.uid
    }

    /// Its `metadata.generation`.
    pub fn generation(&self) -> i64 {
        self.stored.generation
    }

    /// Whether the spec has changed since status was written.
    pub fn is_edited(&self) -> bool {
        self.status().observed_generation != self.stored.generation
    }

    pub(crate) fn reason(&self) -> Option<Reason> {
        self.status().reason()
    }

    fn has_finalizer(&self) -> bool {
        self.stored.finalizers.iter().any(|finalizer| finalizer == RECYCLE_FINALIZER)
    }

    /// Replaces status, unless the resource has changed since it was read. Success therefore also proves
    /// that the reconcile decided on the current spec and the current record.
    pub(crate) async fn write_status(
        &mut self,
        api: &ApiServer,
        status: TcaplusStatus,
    ) -> Result<(), ApiError> {
        let raw = serde_json::value::to_raw_value(&status)?;
        // Not a PUT: one without the labels and annotations takes them from their field managers, and a GitOps
        // tool could then no longer remove them. Setting the version, unlike testing it, fails as a conflict.
        let operations = format!(
            r#"[{{"op":"replace","path":"/metadata/resourceVersion","value":{}}},{{"op":"add","path":"/status","value":{raw}}}]"#,
            json!(*self.stored.version)
        );
        let request = resources(Some(self.key.namespace()));
        let patch = Patch::<()>::Json(Default::default());
        // An older CRD would otherwise drop the fields that it lacks, and the write would seem to have succeeded.
        let params = api.patch_params().validation_strict();
        let request = request.patch_subresource("status", self.key.name(), &params, &patch);
        let version = api
            .write(request.map(|request| request.map(|_| operations.into_bytes())))
            .await
            .map_err(without_object)?;
        self.object.status = Some(status);
        self.stored.status = Some(Packed::new(raw.get()));
        self.advance(version);
        Ok(())
    }

    /// Adds or removes the recycle finalizer, on the same condition as [`Self::write_status`].
    pub(crate) async fn set_finalizer(&mut self, api: &ApiServer, wanted: bool) -> Result<(), ApiError> {
        if self.has_finalizer() == wanted {
            return Ok(());
        }
        let others =
            self.stored.finalizers.iter().filter(|finalizer| *finalizer != RECYCLE_FINALIZER).cloned();
        let finalizers: Vec<String> = others.chain(wanted.then(|| RECYCLE_FINALIZER.into())).collect();
        let patch = Patch::Merge(
            json!({ "metadata": { "resourceVersion": *self.stored.version, "finalizers": finalizers } }),
        );
        let request =
            resources(Some(self.key.namespace())).patch(self.key.name(), &api.patch_params(), &patch);
        let reply = api.send(request, Accept::Metadata).await?;
        let written = serde_json::from_slice::<Object>(&reply)?.metadata;
        // Admission changed the spec with it, so this write's event must not pass as our own.
        if written.generation != self.stored.generation {
            return Err(ApiError::Refused {
                code: 409,
                message: "admission has changed the resource".into(),
            });
        }
        self.stored.finalizers = finalizers.into();
        self.advance(written.resource_version.into_owned());
        Ok(())
    }

    fn advance(&mut self, version: String) {
        // A write that changes nothing keeps the version, and causes no event.
        if *self.stored.version != version {
            self.stored.version = version.into();
            self.versions.push(self.stored.version.clone());
        }
    }
}

/// The refusal of a field that the CRD lacks quotes the whole object, whose files do not belong in a log.
fn without_object(error: ApiError) -> ApiError {
    let ApiError::Refused { code, message } = error else { return error };
    let brief = message
        .rsplit_once("strict decoding error: ")
        .map(|(_, cause)| format!("{cause}; apply this release's CRD"));
    ApiError::Refused { code, message: brief.unwrap_or(message) }
}
