//! What the process's own ports and pipes can be made to cost, and what it shows of itself and of users' text.

use std::{fs::File, io::Write, net::TcpStream, path::Path, process::Command};

use crate::prelude::*;

#[test]
fn unfinished_requests_to_the_probe_port_are_bounded_and_probes_still_answer() {
    let (_lab, operator) = running(External, "");
    let process = format!("/proc/{}", operator.process.pid());
    let peak_kib = || {
        let status = std::fs::read_to_string(format!("{process}/status")).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let before = cfg!(target_os = "linux").then(peak_kib);
    let client = |bytes: usize| {
        let mut stream = TcpStream::connect(operator.addr()).unwrap();
        // It may hang up on us before the end.
        stream.write_all(format!("GET / HTTP/1.1\r\nx: {}", "x".repeat(bytes)).as_bytes()).ok();
        stream
    };
    let _clients = Vec::from_iter((0..400).map(|n| client(if n % 2 == 0 { 400_000 } else { 15_000 })));

    assert_eq!(operator.http("/healthz").unwrap().0, 200);
    if let Some(before) = before {
        assert!(peak_kib() < before + (8 << 10), "from {before} to {} KiB", peak_kib());
        assert!(std::fs::read_dir(format!("{process}/fd")).unwrap().count() < 100);
    }
}

#[test]
fn a_log_that_nobody_reads_is_dropped_and_counted_and_stops_nothing() {
    let lab = Lab::shared();
    let (pipe, script) = (lab.dir().join("pipe"), lab.dir().join("start"));
    tcaplus_testkit::stdout_of(Command::new("mkfifo").arg(&pipe)).unwrap();
    let _unread = File::options().read(true).write(true).open(&pipe).unwrap();
    let start = format!("exec '{}' \"$@\" >'{}' 2>&1", binary("external-operator").display(), pipe.display());
    std::fs::write(&script, start).unwrap();
    lab.add(External, "t", &version(1), json!({}));
    for n in 0..50 {
        let spec = json!({ "spec": { "configMapRef": { "name": "missing" } } });
        lab.create(Tcaplus, &format!("{}{n}", "long".repeat(60)), spec);
    }
    let flags = format!("{} -n {} --resync 50ms", script.display(), lab.namespace);
    let operator = lab.spawn_program(Path::new("/bin/sh"), lab.proxy(), External, &flags).ready();

    until("lines to be dropped", || operator.metric("tcaplus_log_lines_dropped_total") > 0.0);
    lab.submit("t", &version(2), Accepted);
    assert_eq!(operator.http("/healthz").unwrap().0, 200);
    operator.stop();
}

#[test]
fn requests_name_the_program_and_events_name_the_pod() {
    let lab = Lab::shared();
    let flags = format!("-n {} --leader-elect", lab.namespace);
    let pod = [("HOSTNAME", "owned-operator-5d8f-x2k")];
    let operator = lab.spawn_with(&binary("owned-operator"), lab.proxy(), Owned, &flags, &pod).ready();
    lab.add(Owned, "t", &version(1), json!({}));
    until("an event", || !lab.list(Event).is_empty());
    assert_eq!(lab.list(Event)[0]["reportingInstance"], pod[0].1);
    for seen in operator.proxy.requests() {
        assert_has!(seen.user_agent, concat!("owned-operator/", env!("CARGO_PKG_VERSION"), " ("));
    }
}

#[test]
fn direction_marks_are_escaped_in_conditions_events_and_the_log() {
    let (lab, operator) = running(External, "");
    lab.patch_spec("t", json!({ "checksum": "sha256:\u{202e}\u{200f}abc" }));
    assert_has!(ready(&lab.await_reason("t", ChecksumMismatch)).1, r"\u{202e}\u{200f}abc");
    lab.add(External, "import", &file("import \"a\u{202e}.proto\";"), json!({}));
    assert_has!(ready(&lab.await_reason("import", InvalidSchema)).1, r"a\u{202e}.proto");
    until("the events", || lab.list(Event).len() == 3);
    assert!(json!(lab.list(Event)).to_string().is_ascii());

    let path = [("KUBECONFIG", "/absent/a\u{202e}b")];
    let failed = lab.spawn_with(&binary("external-operator"), operator.proxy.clone(), External, "", &path);
    failed.exit();
    assert_has!(failed.log_text(), r"a\u202eb");
}
