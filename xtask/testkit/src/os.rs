//! The calls that only Unix has. Elsewhere the crate builds, so that `cargo xtask image` works, but starts nothing.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{self, Permissions};
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};

    use rustix::process::{self as unix, Pid};

    use crate::Signal;

    /// Starts the command in the process group of `leader`, or in a new one.
    pub fn spawn_in_group(command: &mut Command, leader: Option<&Child>) -> io::Result<Child> {
        command.process_group(Pid::as_raw(leader.map(Pid::from_child))).spawn()
    }

    pub fn send(child: &Child, signal: Signal) -> io::Result<()> {
        let signal = match signal {
            Signal::Term => unix::Signal::TERM,
            Signal::Kill => unix::Signal::KILL,
            Signal::Stop => unix::Signal::STOP,
            Signal::Cont => unix::Signal::CONT,
        };
        Ok(unix::kill_process(Pid::from_child(child), signal)?)
    }

    /// Lets the owner, and nobody else, read, write and run or enter.
    pub fn make_owner_only(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(0o700))
    }

    pub fn free_bytes(path: &Path) -> io::Result<u64> {
        let volume = rustix::fs::statvfs(path)?;
        Ok(volume.f_bavail.saturating_mul(volume.f_frsize))
    }
}

#[cfg(not(unix))]
mod imp {
    use std::io;
    use std::path::Path;
    use std::process::{Child, Command};

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "this needs Linux or macOS; on Windows use WSL"))
    }

    pub fn spawn_in_group(_: &mut Command, _: Option<&Child>) -> io::Result<Child> {
        unsupported()
    }

    pub fn send(_: &Child, _: crate::Signal) -> io::Result<()> {
        unsupported()
    }

    pub fn make_owner_only(_: &Path) -> io::Result<()> {
        unsupported()
    }

    pub fn free_bytes(_: &Path) -> io::Result<u64> {
        unsupported()
    }
}
