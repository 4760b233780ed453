use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tcaplus_testkit::{Finally, Program, ScratchDir, stdout_of};

use super::shell::{self, Shell};
use super::{SIMULATOR, Stage};
use crate::image::{self, Image};
use crate::operator::Operator;
use crate::{cargo, progress};

/// Gets what kind needs, or says in one line what is missing.
pub fn prepare(node_image: &str) -> Result<()> {
    image::check_docker()?;
    if stdout_of(Command::new("docker").args(["image", "inspect", node_image])).is_err() {
        progress::step(&format!("Pulling {node_image}"), || {
            let pull = Command::new("docker").args(["pull", node_image]).output()?;
            ensure!(pull.status.success(), "cannot pull {node_image}: {}", image::last_line(&pull.stderr));
            Ok(())
        })?;
    }
    Program::Kind.path().map(drop)
}

/// A kind cluster of this run's own, with the operators and the simulator as pods.
pub struct Kind {
    shell: Shell,
    cluster: KindCluster,
    _cache: ScratchDir,
}

impl Kind {
    pub fn create(node_image: &str, operators: &[Operator]) -> Result<Self> {
        // First, so that no cluster waits for a build that fails.
        let mut images = Vec::new();
        for package in operators.iter().map(|operator| operator.name()).chain([SIMULATOR]) {
            let name = format!("localhost/{package}:demo");
            Image { package, profile: "dev", name: &name }.build(None)?;
            images.push(name);
        }
        let cluster = KindCluster::create(node_image).context("kind failed (try --cluster embedded)")?;
        progress::step("Loading the images", || {
            stdout_of(cluster.kind(["load", "docker-image"])?.args(images))
        })?;

        let cache = ScratchDir::new()?;
        let shell = Shell::new(&cluster.kubeconfig, cache.path())?;
        shell::chapter("A simulator stands in for Tencent Cloud");
        shell.kubectl("apply -f xtask/demo/simulator.yaml")?;
        shell.kubectl("rollout status deployment/simulator -n simulator --timeout=180s")?;
        Ok(Self { shell, cluster, _cache: cache })
    }
}

impl Stage for Kind {
    fn shell(&self) -> &Shell {
        &self.shell
    }

    fn start(&mut self, operator: Operator) -> Result<()> {
        let rollout = self.shell.kubectl(&format!("rollout status {} --timeout=180s", deployment(operator)));
        // After a failed rollout too, when it says why.
        self.shell.kubectl(&format!("get pods -n {}", operator.namespace()))?;
        rollout.map(drop)
    }

    fn show_log(&self, operator: Operator) -> Result<String> {
        let log = self.shell.kubectl(&format!("logs {}", deployment(operator)))?;
        let pods = self.shell.read(&format!("pods -n {}", operator.namespace()))?;
        let restarts = &pods["items"][0]["status"]["containerStatuses"][0]["restartCount"];
        ensure!(*restarts == 0, "{} was restarted {restarts} times", operator.name());
        Ok(log)
    }

    fn ask_simulator(&self, path: &str) -> Result<String> {
        let proxy = "/api/v1/namespaces/simulator/services/simulator:http/proxy";
        let mut get = self.shell.command(&format!("get --raw {proxy}{path}"));
        shell::announce(&get);
        stdout_of(&mut get)
    }

    fn run_pods(&self, names: &[&str]) -> Result<()> {
        self.shell
            .kubectl(&format!("wait --for=condition=Ready --timeout=180s pod {}", names.join(" ")))
            .map(drop)
    }

    fn keep(self: Box<Self>) -> Result<()> {
        let KindCluster { name, kubeconfig, deletion } = self.cluster;
        deletion.cancel()?;
        self.shell.print_access();
        let (kind, kubeconfig) = (Program::Kind.path()?, kubeconfig.display());
        println!(
            "To delete it:\n\n  '{}' delete cluster --name {name} --kubeconfig '{kubeconfig}'",
            kind.display()
        );
        Ok(())
    }
}

fn deployment(operator: Operator) -> String {
    format!("deployment/{} -n {}", operator.name(), operator.namespace())
}

struct KindCluster {
    name: String,
    kubeconfig: PathBuf,
    deletion: Finally,
}

impl KindCluster {
    fn create(node_image: &str) -> Result<Self> {
        // A name of its own, so that the deletion can reach no other cluster.
        let name = format!("tcaplus-demo-{:08x}", fastrand::u32(..));
        let dir = cargo::target_dir()?.join("demo");
        std::fs::create_dir_all(&dir)?;
        let kubeconfig = dir.join(format!("{name}.kubeconfig"));
        let deletion = Self::deletion(&name, &kubeconfig)?;
        let cluster = Self { name, kubeconfig, deletion };

        let mut create = cluster.kind(["create", "cluster"])?;
        create.args(["--image", node_image, "--wait", "180s"]);
        progress::step(&format!("Creating the kind cluster {}", cluster.name), || stdout_of(&mut create))?;
        Ok(cluster)
    }

    fn deletion(name: &str, kubeconfig: &Path) -> Result<Finally> {
        let script = r#"KIND_EXPERIMENTAL_PROVIDER=docker "$1" delete cluster --name "$2" --kubeconfig "$3"; rm -f "$3""#;
        Finally::run(script, &[Program::Kind.path()?.as_os_str(), name.as_ref(), kubeconfig.as_os_str()])
    }

    fn kind(&self, verb: [&str; 2]) -> Result<Command> {
        let mut kind = Command::new(Program::Kind.path()?);
        // The images are in Docker, whichever engine the user's other clusters run on.
        kind.env("KIND_EXPERIMENTAL_PROVIDER", "docker").env("KUBECONFIG", &self.kubeconfig);
        kind.args(verb).args(["--name", &self.name]).stdin(self.deletion.hold()?);
        Ok(kind)
    }
}
