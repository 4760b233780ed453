use std::sync::Arc;

use tcaplus_planner::message;
use tcaplus_runtime::offload::Offload;
use tcaplus_schema::{Compiled, Files, Severity};
use tokio::sync::OnceCell;

/// A set of `.proto` files. Resources that share one also share its digest and its compilation.
#[derive(Debug)]
pub struct Source {
    files: Arc<Files>,
    digest: String,
    compiled: OnceCell<Result<Arc<Compiled>, String>>,
}

impl Source {
    /// The `.proto` files among a ConfigMap's entries.
    pub fn new(entries: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files: Files = entries.into_iter().collect();
        Self { digest: files.digest(), files: Arc::new(files), compiled: OnceCell::new() }
    }

    /// `sha256:` and the digest of the files.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The total size of the files, in bytes.
    pub fn size(&self) -> usize {
        self.files.size()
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
