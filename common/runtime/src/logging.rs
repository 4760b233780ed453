//! The log. A thread of its own writes it, so a standard error that nobody reads stops nothing.

use std::{
    borrow::Cow,
    io::{self, Write},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use prometheus_client::metrics::counter::Counter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

/// kube's client logs each failed request in its own words, which would say everything twice.
const DEFAULT_FILTER: &str = "info,kube_client=off";
/// Some thousands of lines. Beyond it they are dropped.
const BACKLOG_BYTES: usize = 512 << 10;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum LogFormat {
    Text,
    Json,
}

pub struct Log {
    escape: fn(&str) -> String,
    backlog: Mutex<Backlog>,
    filled: Condvar,
    written: Condvar,
    pub dropped: Counter,
}

#[derive(Default)]
struct Backlog {
    lines: Vec<u8>,
    is_writing: bool,
}

/// Each line that is not ASCII goes through `escape`, since JSON's own escaping lets direction marks through.
pub fn start(format: LogFormat, escape: fn(&str) -> String) -> Arc<Log> {
    let log = Arc::new(Log {
        escape,
        backlog: Mutex::default(),
        filled: Condvar::new(),
        written: Condvar::new(),
        dropped: Counter::default(),
    });
    let asked = std::env::var("RUST_LOG").ok().filter(|filter| !filter.is_empty());
    let filter = asked.and_then(|filter| format!("kube_client=off,{filter}").parse::<Targets>().ok());
    let filter = filter.unwrap_or_else(|| DEFAULT_FILTER.parse().expect("the default filter is well formed"));
    let lines = fmt::layer().with_target(false).with_writer(log.clone());
    let registry = tracing_subscriber::registry().with(filter);
    match format {
        LogFormat::Text => registry.with(lines.with_ansi(false)).init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).init(),
    }

    let (writer, on_panic) = (log.clone(), log.clone());
    std::thread::spawn(move || writer.write_for_good());
    // The default hook writes to standard error itself. An abort may follow, so the line cannot wait.
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!(panic = panic.to_string(), "this is a bug");
        on_panic.await_written();
    }));
    log
}

impl Log {
    /// Waits for the backlog to be written, but not for long.
    pub fn await_written(&self) {
        let is_pending = |backlog: &mut Backlog| backlog.is_writing || !backlog.lines.is_empty();
        drop(self.written.wait_timeout_while(self.backlog(), FLUSH_PATIENCE, is_pending));
    }

    fn write_for_good(&self) {
        let mut reported = 0;
        loop {
            let waited = self.filled.wait_while(self.backlog(), |backlog| backlog.lines.is_empty());
            let taken = Backlog { lines: Vec::new(), is_writing: true };
            let lines = std::mem::replace(&mut *waited.unwrap_or_else(PoisonError::into_inner), taken).lines;
            if io::stderr().write_all(&lines).is_err() {
                self.dropped.inc_by(memchr::memchr_iter(b'\n', &lines).count() as u64);
            } else if self.dropped.get() > reported {
                let lines = self.dropped.get() - reported;
                reported += lines;
                tracing::warn!(lines, "standard error was not read in time, and log lines were dropped");
            }
            self.backlog().is_writing = false;
            self.written.notify_all();
        }
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The subscriber writes each line in one call.
impl Write for &Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let escaped: Cow<'_, [u8]> = match line.is_ascii() {
            true => line.into(),
            false => (self.escape)(&String::from_utf8_lossy(line)).into_bytes().into(),
        };
        let mut backlog = self.backlog();
        if backlog.lines.len() > BACKLOG_BYTES {
            self.dropped.inc();
        } else {
            backlog.lines.extend_from_slice(&escaped);
            self.filled.notify_one();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
