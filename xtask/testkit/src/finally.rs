use std::ffi::OsStr;
use std::io::{self, PipeWriter, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::os;

/// A shell script that runs when this value is dropped, or else when this process ends, however it ends.
///
/// `Drop` alone misses Ctrl-C, SIGKILL and statics. So a shell waits on a pipe, which the kernel closes in
/// all those cases. The shell has its own process group, out of the reach of Ctrl-C.
#[derive(Debug)]
pub struct Finally {
    shell: Child,
    trigger: PipeWriter,
}

impl Finally {
    /// Arranges for `script` to run with `args` as `$1`, `$2` and so on.
    pub fn run(script: &str, args: &[&OsStr]) -> Result<Self> {
        let (waiting, trigger) = io::pipe()?;
        let mut sh = Command::new("sh");
        // The kernel hangs up on a group that loses its parent while a member is stopped.
        sh.arg("-c").arg(format!("trap '' HUP; read -r _; {script}")).arg("finally").args(args);
        sh.stdin(waiting).stdout(Stdio::null()).stderr(Stdio::null());
        let shell = os::spawn_in_group(&mut sh, None).context("cannot start sh")?;
        Ok(Self { shell, trigger })
    }

    /// Standard input for a child. Should this process die, the script waits until that child is gone too.
    pub fn hold(&self) -> Result<Stdio> {
        Ok(self.trigger.try_clone()?.into())
    }

    /// Calls the script off.
    pub fn cancel(mut self) -> Result<()> {
        self.shell.kill()?;
        self.shell.wait()?;
        Ok(())
    }

    /// Starts a command in the shell's process group, where `kill 0` reaches it.
    pub(crate) fn spawn_beside(&self, command: &mut Command) -> io::Result<Child> {
        os::spawn_in_group(command, Some(&self.shell))
    }
}

impl Drop for Finally {
    fn drop(&mut self) {
        // Both fail only if the shell is already gone.
        let _ = self.trigger.write_all(b"\n");
        let _ = self.shell.wait();
    }
}
