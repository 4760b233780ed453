use std::{
    cell::RefCell,
    collections::BTreeMap,
    rc::{Rc, Weak},
    sync::Arc,
};

use k8s_openapi::ByteString;
use kube::api::GetParams;
use serde::Deserialize;
use tcaplus_planner::message;
use tcaplus_runtime::{
    api_server::{ApiError, ApiServer, config_maps},
    key::Key,
    offload::Offload,
};
use tcaplus_schema::{Compiled, Files, Severity};
use tokio::sync::OnceCell;

/// A set of `.proto` files. Resources that share one also share its digest and its compilation.
#[derive(Debug)]
pub struct Source {
    files: Arc<Files>,
    digest: String,
    change_cause: Option<String>,
    compiled: OnceCell<Result<Arc<Compiled>, String>>,
}

/// The sources that running reconciles hold. A fleet has the same files in many reads or templates.
#[derive(Default)]
pub(crate) struct SourcesInUse(RefCell<Vec<Weak<Source>>>);

impl SourcesInUse {
    /// An equal one that is in use, and so may be compiled already; or else this one.
    pub fn share(&self, source: Rc<Source>) -> Rc<Source> {
        let mut all = self.0.borrow_mut();
        all.retain(|held| held.strong_count() > 0);
        let is_equal =
            |it: &Rc<Source>| (&it.digest, &it.change_cause) == (&source.digest, &source.change_cause);
        all.iter().filter_map(Weak::upgrade).find(is_equal).unwrap_or_else(|| {
            all.push(Rc::downgrade(&source));
            source
        })
    }
}

/// The parts of a ConfigMap that matter here. Its annotations may hold a second copy of the data.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    metadata: Metadata,
    #[serde(default)]
    data: BTreeMap<String, String>,
    #[serde(default)]
    binary_data: BTreeMap<String, ByteString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    resource_version: String,
    #[serde(default)]
    annotations: Annotations,
}

#[derive(Deserialize, Default)]
struct Annotations {
    #[serde(rename = "kubernetes.io/change-cause")]
    change_cause: Option<String>,
}

impl Source {
    /// The `.proto` files among a ConfigMap's entries.
    pub fn new(entries: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files: Files = entries.into_iter().collect();
        Self { digest: files.digest(), files: Arc::new(files), change_cause: None, compiled: OnceCell::new() }
    }

    /// The files of a ConfigMap as the API server has it now, and its resourceVersion. `None` if it does not exist.
    ///
    /// # Errors
    ///
    /// The API server cannot be asked.
    pub async fn read(api: &ApiServer, config_map: &Key) -> Result<Option<(Self, String)>, ApiError> {
        let request = config_maps(Some(config_map.namespace())).get(config_map.name(), &GetParams::default());
        let Some(content) = api.find::<Content>(request).await? else { return Ok(None) };
        let text = content.data.into_iter().map(|(key, text)| (key, text.into_bytes()));
        let binary = content.binary_data.into_iter().map(|(key, bytes)| (key, bytes.0));
        let Metadata { resource_version, annotations: Annotations { change_cause } } = content.metadata;
        Ok(Some((Self { change_cause, ..Self::new(text.chain(binary)) }, resource_version)))
    }

    /// `sha256:` and the digest of the files.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The total size of the files, in bytes.
    pub fn size(&self) -> usize {
        self.files.size()
    }

    pub(crate) fn change_cause(&self) -> Option<&str> {
        self.change_cause.as_deref()
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.compiled.initialized()
    }

    /// The tables, or the errors as one message.
    pub(crate) async fn compile(&self, offload: &Offload) -> &Result<Arc<Compiled>, String> {
        let files = self.files.clone();
        let compile = move || {
            tcaplus_schema::compile(&files).map(Arc::new).map_err(|invalid| {
                message::list(invalid.diagnostics.iter().filter(|found| found.severity == Severity::Error))
            })
        };
        self.compiled.get_or_init(|| offload.run(self.size(), compile)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_files_are_shared_while_in_use_unless_their_causes_differ() {
        let source = |text: &str, cause: Option<&str>| {
            let files = Source::new([("a.proto".into(), text.into())]);
            Rc::new(Source { change_cause: cause.map(Into::into), ..files })
        };
        let in_use = SourcesInUse::default();
        let first = in_use.share(source("a", None));
        let is_first = |source| Rc::ptr_eq(&first, &in_use.share(source));
        assert_eq!(
            [source("a", None), source("b", None), source("a", Some("why"))].map(is_first),
            [true, false, false]
        );
        assert_eq!(Rc::strong_count(&first), 1);
    }
}
