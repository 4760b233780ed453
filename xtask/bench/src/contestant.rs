//! An operator under measurement, seen from outside through /proc.

use std::{fs, path::PathBuf, process::Command, time::Duration};

use anyhow::{Context, Result};
use tcaplus_e2e::{binary, until};
use tcaplus_testkit::Process;

use crate::{
    figures::{OURS, TEXTBOOK},
    workload::Workload,
};

#[derive(Clone)]
pub enum Contestant {
    Ours,
    Textbook,
    /// Its number, and its shell command.
    Other(usize, String),
}

pub struct Running {
    process: Process,
    log: PathBuf,
}

impl Contestant {
    pub fn name(&self) -> String {
        match self {
            Self::Ours => OURS.into(),
            Self::Textbook => TEXTBOOK.into(),
            Self::Other(number, _) => format!("other {number}"),
        }
    }

    /// All run under our operator's ServiceAccount, straight to the API server.
    pub fn start(&self, workload: &Workload) -> Result<Running> {
        self.start_with(workload, &[])
    }

    pub fn start_with(&self, workload: &Workload, flags: &[&str]) -> Result<Running> {
        let variant = workload.variant;
        let (program, args) = match self {
            Self::Ours => (binary(variant.operator()), Vec::new()),
            Self::Textbook => (binary("textbook-operator"), vec![variant.folder().into()]),
            Self::Other(_, line) => ("sh".into(), vec!["-c".into(), format!("exec {line}")]),
        };
        let mut command = Command::new(program);
        command
            .args(args)
            .args(flags)
            .env("KUBECONFIG", workload.kubeconfig())
            .env("TCAPLUS_BENCH_VARIANT", variant.folder());
        let log = workload.lab.dir().join("operator.log");
        fs::write(&log, "")?;
        Ok(Running { process: Process::spawn(command, &log)?, log })
    }
}

impl Running {
    pub fn cpu_ms(&self) -> Result<f64> {
        cpu_ms(self.process.pid(), |_| true).context("the operator has exited")
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.memory_mib("VmRSS:")
    }

    pub fn peak_mib(&self) -> Result<f64> {
        self.memory_mib("VmHWM:")
    }

    /// Waits until it has used next to no CPU for a second.
    pub fn await_rest(&self) -> Result<()> {
        loop {
            let before = self.cpu_ms()?;
            std::thread::sleep(Duration::from_secs(1));
            if self.cpu_ms()? - before < 2.0 {
                return Ok(());
            }
        }
    }

    /// How many lines of its log have `word`.
    pub fn logged(&self, word: &str) -> usize {
        fs::read_to_string(&self.log).unwrap_or_default().matches(word).count()
    }

    pub fn await_log(&self, word: &str) {
        until(word, || self.logged(word) > 0);
    }

    fn memory_mib(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.pid()))?;
        let kib = status.split_once(field).and_then(|(_, rest)| rest.split_whitespace().next());
        Ok(kib.context("the operator has exited")?.parse::<f64>()? / 1024.0)
    }
}

/// Of a process's threads that have a wanted name, from the scheduler's own nanosecond count.
pub fn cpu_ms(pid: u32, is_wanted: impl Fn(&str) -> bool) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let folder = thread?.path();
        let [name, stat] =
            ["comm", "schedstat"].map(|file| fs::read_to_string(folder.join(file)).unwrap_or_default());
        if is_wanted(name.trim()) {
            nanoseconds += stat.split(' ').next().and_then(|run| run.parse().ok()).unwrap_or(0.0);
        }
    }
    Ok(nanoseconds / 1e6)
}
