//! Nothing outlives the process that started it. Each test runs this file's own binary as that process.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{self as unix, Pid};
use tcaplus_testkit::{Cluster, Process, ScratchDir, Signal};

const READY: &str = "parent is ready";
const STAY: &str = "PARENT_STAYS_UNTIL_END_OF_INPUT";

#[test]
#[ignore = "not a test: the parent process of the others"]
fn parent() {
    static NEVER_DROPPED: OnceLock<(Cluster, Process)> = OnceLock::new();
    NEVER_DROPPED.get_or_init(|| {
        let cluster = Cluster::start().unwrap();
        let mut stubborn = Command::new("nohup");
        stubborn.args(["sleep", "1000"]);
        let frozen = Process::spawn(stubborn, &cluster.dir().join("frozen.log")).unwrap();
        frozen.signal(Signal::Stop).unwrap();
        (cluster, frozen)
    });
    println!("{READY}");
    // Someone who runs all ignored tests is not kept waiting.
    if env::var_os(STAY).is_some() {
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }
}

/// The command lines of the live processes that inherited `mark` in their environment.
fn marked_processes(mark: &str) -> Vec<String> {
    let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes
        .filter(|dir| read(dir.join("environ")).contains(mark))
        .map(|dir| read(dir.join("cmdline")))
        .collect()
}

fn assert_all_is_gone_after(end: impl FnOnce(&mut Child)) {
    let temp = ScratchDir::new().unwrap();
    let mark = temp.path().to_str().unwrap();
    let mut parent = Command::new(env::current_exe().unwrap());
    parent
        .args(["parent", "--exact", "--ignored", "--nocapture"])
        .env("TMPDIR", mark)
        .env(STAY, "1")
        .process_group(0);
    let mut parent = parent.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(parent.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap().ends_with(READY)));

    let running = marked_processes(mark);
    let etcd = running.iter().find_map(|command| command.split_once("--data-dir\0")).unwrap();
    let etcd_data = PathBuf::from(etcd.1.split('\0').next().unwrap());
    assert!(etcd_data.exists());

    end(&mut parent);
    parent.wait().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while !marked_processes(mark).is_empty() || etcd_data.exists() || fs::read_dir(mark).unwrap().count() > 0
    {
        assert!(
            Instant::now() < deadline,
            "files in {mark}, or these, are left: {:?}",
            marked_processes(mark)
        );
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn after_an_exit_that_drops_nothing() {
    assert_all_is_gone_after(|parent| drop(parent.stdin.take()));
}

#[test]
fn after_ctrl_c() {
    assert_all_is_gone_after(|parent| {
        unix::kill_process_group(Pid::from_child(parent), unix::Signal::INT).unwrap()
    });
}

#[test]
fn after_sigkill() {
    assert_all_is_gone_after(|parent| parent.kill().unwrap());
}

#[test]
fn a_process_has_its_own_pid_and_reports_its_end() {
    let dir = ScratchDir::new().unwrap();
    let log = dir.path().join("log");
    let mut sh = Command::new("sh");
    sh.args(["-c", "trap 'exit 7' TERM; echo $$; sleep 1000 & wait"]);
    let process = Process::spawn(sh, &log).unwrap();
    let pid = process.wait_until(|| Ok(fs::read_to_string(&log)?.trim().parse::<u32>()?)).unwrap();
    assert_eq!(pid, process.pid());

    process.signal(Signal::Term).unwrap();
    let error = process.wait_until::<()>(|| anyhow::bail!("never")).unwrap_err();
    assert_eq!(error.to_string(), format!("sh ended (exit status: 7):\n{pid}"));
    assert!(process.signal(Signal::Term).is_err());
}
