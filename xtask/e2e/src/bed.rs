use std::{
    process::Command,
    sync::{Arc, OnceLock},
};

use tcaplus_testkit::{Cluster, repo_root, stdout_of};

use crate::{Admin, Variant};

/// A cluster with both operators' manifests applied. It has no nodes, so their pods never run.
pub struct Bed {
    pub cluster: Cluster,
    pub admin: Admin,
    tokens: [String; 2],
}

impl Bed {
    /// The one that tests share, with the `tencent-cloud` component.
    pub fn shared() -> Arc<Self> {
        static SHARED: OnceLock<Arc<Bed>> = OnceLock::new();
        SHARED.get_or_init(|| Self::start(&["tencent-cloud"])).clone()
    }

    /// A cluster of its own, for a test that breaks or watches all of it.
    pub fn start(components: &[&str]) -> Arc<Self> {
        let cluster = Cluster::start().expect("the test cluster starts");
        let tokens = Variant::BOTH.map(|variant| {
            install(&cluster, variant, components);
            cluster.service_account_token(&variant.namespace(), variant.operator()).unwrap()
        });
        Arc::new(Self { admin: Admin::new(cluster.kubeconfig()), cluster, tokens })
    }

    pub fn token(&self, variant: Variant) -> &str {
        &self.tokens[variant as usize]
    }

    /// kubectl as the administrator, run from the root of the checkout.
    pub fn kubectl(&self, line: &str) -> Command {
        let mut kubectl = self.cluster.kubectl();
        kubectl.current_dir(repo_root()).args(line.split_whitespace());
        kubectl
    }
}

fn install(cluster: &Cluster, variant: Variant, components: &[&str]) {
    let overlay = cluster.dir().join(format!("overlay-{}", variant.folder()));
    std::fs::create_dir(&overlay).unwrap();
    // kustomize takes no absolute path.
    let up = "../".repeat(overlay.canonicalize().unwrap().components().count() - 1);
    let deploy = format!("{up}{}/deploy", repo_root().display());
    let kustomization = serde_json::json!({
        "resources": [format!("{deploy}/{}", variant.folder())],
        "components": components.iter().map(|name| format!("{deploy}/components/{name}")).collect::<Vec<_>>(),
    });
    std::fs::write(overlay.join("kustomization.yaml"), kustomization.to_string()).unwrap();
    stdout_of(cluster.kubectl().args(["apply", "-k"]).arg(overlay)).unwrap();
}
