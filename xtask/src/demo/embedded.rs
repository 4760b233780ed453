use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use tcaplus_testkit::{Cluster, Port, Process, stdout_of};

use super::shell::{self, Shell};
use super::{SIMULATOR, Stage};
use crate::cargo::{self, Programs};
use crate::operator::Operator;
use crate::progress;

/// The test cluster. It has no nodes, so the operators and the simulator run as processes beside it.
pub struct Embedded {
    // Before the cluster, so that they end first.
    processes: Vec<Process>,
    simulator: Port,
    programs: Programs,
    shell: Shell,
    cluster: Cluster,
}

impl Embedded {
    pub fn create(operators: &[Operator]) -> Result<Self> {
        let names: Vec<_> = operators.iter().map(|operator| operator.name()).chain([SIMULATOR]).collect();
        let programs = cargo::build(&names)?;
        let cluster =
            progress::step("Starting etcd, kube-apiserver and kube-controller-manager", Cluster::start)?;
        let shell = Shell::new(cluster.kubeconfig(), cluster.dir())?;
        let mut stage = Self { processes: Vec::new(), simulator: Port::reserve()?, programs, shell, cluster };

        let mut simulator = stage.programs.command(SIMULATOR)?;
        simulator.arg(format!("--listen={}", stage.simulator.addr()));
        let simulator = Process::spawn(simulator, &stage.log(SIMULATOR))?;
        simulator.wait_until(|| Ok(std::net::TcpStream::connect(stage.simulator.addr())?))?;
        stage.processes.push(simulator);
        Ok(stage)
    }

    fn log(&self, program: &str) -> PathBuf {
        self.cluster.dir().join(format!("{program}.log"))
    }

    fn simulator_url(&self) -> String {
        format!("http://{}", self.simulator.addr())
    }
}

impl Stage for Embedded {
    fn shell(&self) -> &Shell {
        &self.shell
    }

    fn start(&mut self, operator: Operator) -> Result<()> {
        shell::say("This cluster has no nodes, so the operator runs as a process, under its ServiceAccount.");
        let probes = Port::reserve()?;
        let mut command =
            operator.under_service_account(self.programs.path(operator.name())?, &self.cluster)?;
        command.arg("--leader-elect").arg(format!("--listen={}", probes.addr()));
        command.arg(format!("--tencent-endpoint={}", self.simulator_url()));
        shell::announce(&command);
        let process = Process::spawn(command, &self.log(operator.name()))?;
        process.wait_until(|| stdout_of(&mut curl(&format!("http://{}/readyz", probes.addr()))))?;
        self.processes.push(process);
        Ok(())
    }

    fn show_log(&self, operator: Operator) -> Result<String> {
        let log = fs::read_to_string(self.log(operator.name()))?;
        shell::print_output(&log);
        Ok(log)
    }

    fn ask_simulator(&self, path: &str) -> Result<String> {
        let mut curl = curl(&format!("{}{path}", self.simulator_url()));
        shell::announce(&curl);
        stdout_of(&mut curl)
    }

    fn run_pods(&self, names: &[&str]) -> Result<()> {
        shell::say("No node runs them here, so say what a kubelet would.");
        let status = json!({ "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] } });
        self.shell.patch(&format!("pod {} --subresource=status", names.join(" ")), &status).map(drop)
    }

    fn keep(self: Box<Self>) -> Result<()> {
        self.shell.print_access();
        println!("The logs are in {}. Press Ctrl-C to stop and remove it all.", self.cluster.dir().display());
        loop {
            std::thread::park();
        }
    }
}

fn curl(url: &str) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["-fsS", "--max-time", "10", url]).env("no_proxy", "127.0.0.1");
    curl
}
