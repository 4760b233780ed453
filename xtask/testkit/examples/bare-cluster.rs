//! Runs a cluster with the CRD and no operator, until Ctrl-C.

fn main() -> anyhow::Result<()> {
    let cluster = tcaplus_testkit::Cluster::start()?;
    println!("export KUBECONFIG={}", cluster.kubeconfig().display());
    loop {
        std::thread::park();
    }
}
