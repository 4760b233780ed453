//! Answers `kubectl tcaplus <TAB>`, by asking the `kubectl-tcaplus` that was installed beside it.

use std::{
    env, io,
    process::{Command, ExitCode},
};

fn main() -> io::Result<ExitCode> {
    let plugin = env::current_exe()?.with_file_name(format!("kubectl-tcaplus{}", env::consts::EXE_SUFFIX));
    let status = Command::new(plugin).args(["__complete", "--"]).args(env::args_os().skip(1)).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
