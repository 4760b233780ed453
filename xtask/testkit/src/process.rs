use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::{Finally, Signal, os};

/// Generous, because many clusters may start at once on a small machine.
const START_DEADLINE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(100);
const LOG_LINES_SHOWN: usize = 20;

/// A child that is killed, with its own children, on drop or else when this process ends.
#[derive(Debug)]
pub struct Process {
    name: String,
    log: PathBuf,
    child: Mutex<Child>,
    _kill_group: Finally,
}

impl Process {
    /// Starts the command, and appends all its output to the file `log`.
    pub fn spawn(command: Command, log: &Path) -> Result<Self> {
        Self::spawn_with_stdin(command, log, Stdio::null())
    }

    pub(crate) fn spawn_with_stdin(mut command: Command, log: &Path, stdin: Stdio) -> Result<Self> {
        let program = PathBuf::from(command.get_program());
        let output = (File::options().create(true).append(true).open(log))
            .with_context(|| format!("cannot open {}", log.display()))?;
        command.stdin(stdin).stdout(output.try_clone()?).stderr(output);
        let kill_group = Finally::run("kill -s KILL 0", &[])?;
        let child = (kill_group.spawn_beside(&mut command))
            .with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self {
            name: program.file_name().unwrap_or_default().display().to_string(),
            log: log.to_owned(),
            child: Mutex::new(child),
            _kill_group: kill_group,
        })
    }

    /// The program's own process id.
    pub fn pid(&self) -> u32 {
        self.child().id()
    }

    /// Sends a signal. It is an error if the program has ended.
    pub fn signal(&self, signal: Signal) -> Result<()> {
        let mut child = self.child();
        // Once the child is reaped, its id may be someone else's.
        if let Some(status) = child.try_wait()? {
            bail!("cannot send {signal:?} to {}: it has ended ({status})", self.name);
        }
        Ok(os::send(&child, signal)?)
    }

    /// How the program ended, if it has.
    pub fn try_wait(&self) -> Result<Option<ExitStatus>> {
        Ok(self.child().try_wait()?)
    }

    /// Waits for the program to end. A failure carries the end of its log.
    pub fn finish(self) -> Result<()> {
        let status = self.child().wait()?;
        ensure!(status.success(), "{} failed ({status}):\n{}", self.name, self.log_tail());
        Ok(())
    }

    /// Polls until `probe` succeeds. Gives up, with the end of the log, if the program ends or takes too long.
    pub fn wait_until<T>(&self, mut probe: impl FnMut() -> Result<T>) -> Result<T> {
        let deadline = Instant::now() + START_DEADLINE;
        loop {
            let error = match probe() {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if let Some(status) = self.try_wait()? {
                bail!("{} ended ({status}):\n{}", self.name, self.log_tail());
            }
            ensure!(Instant::now() < deadline, "{} is not ready: {error:#}\n{}", self.name, self.log_tail());
            thread::sleep(POLL);
        }
    }

    fn log_tail(&self) -> String {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut child = self.child();
        // Both fail only if it is already gone.
        let _ = child.kill();
        let _ = child.wait();
    }
}
