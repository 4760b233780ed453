//! The log. A thread of its own writes it, so a standard error that nobody reads stops nothing.

use std::{
    io::{self, Write},
    sync::{Arc, OnceLock, mpsc},
    time::Duration,
};

pub use tracing_appender::non_blocking::ErrorCounter as DroppedLines;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

/// kube's client logs each failed request in its own words, which would say everything twice.
const DEFAULT_FILTER: &str = "info,kube_client=off";
/// Beyond this, lines are dropped.
const BACKLOG_LINES: usize = 2048;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum LogFormat {
    Text,
    Json,
}

/// Dropping it waits for the backlog to be written, but not for long.
pub struct Log(Option<WorkerGuard>);

impl Drop for Log {
    /// The guard reports a full backlog on standard output, which may be the very pipe that nobody reads.
    fn drop(&mut self) {
        let (guard, (ended, end)) = (self.0.take(), mpsc::channel::<()>());
        std::thread::spawn(move || drop((guard, ended)));
        end.recv_timeout(FLUSH_PATIENCE).ok();
    }
}

/// Each line that is not ASCII goes through `escape`, since JSON's own escaping lets direction marks through.
pub fn start(format: LogFormat, escape: fn(&str) -> String) -> (Log, DroppedLines) {
    let dropped = Arc::new(OnceLock::new());
    let stderr = Stderr { escape, dropped: dropped.clone(), reported: 0 };
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(BACKLOG_LINES).finish(stderr);
    let dropped = dropped.get_or_init(|| writer.error_counter()).clone();

    let asked = std::env::var("RUST_LOG").ok().filter(|filter| !filter.is_empty());
    let filter = asked.and_then(|filter| format!("kube_client=off,{filter}").parse::<Targets>().ok());
    let filter = filter.unwrap_or_else(|| DEFAULT_FILTER.parse().expect("the default filter is well formed"));
    let lines = fmt::layer().with_target(false).with_writer(writer);
    let registry = tracing_subscriber::registry().with(filter);
    match format {
        LogFormat::Text => registry.with(lines.with_ansi(false)).init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).init(),
    }
    // The default hook writes to standard error itself, and may block.
    std::panic::set_hook(Box::new(|panic| tracing::error!(panic = panic.to_string(), "this is a bug")));
    (Log(Some(guard)), dropped)
}

struct Stderr {
    escape: fn(&str) -> String,
    dropped: Arc<OnceLock<DroppedLines>>,
    reported: usize,
}

/// The thread writes each line in one call, and flushes when it has caught up.
impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match line.is_ascii() {
            true => io::stderr().write_all(line)?,
            false => io::stderr().write_all((self.escape)(&String::from_utf8_lossy(line)).as_bytes())?,
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let lines = self.dropped.get().map_or(0, DroppedLines::dropped_lines) - self.reported;
        if lines > 0 {
            self.reported += lines;
            tracing::warn!(lines, "standard error was not read in time, and log lines were dropped");
        }
        Ok(())
    }
}
