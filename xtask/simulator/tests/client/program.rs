//! The simulator as the demo runs it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::*;

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The program, its URL, and a client for its group 7.
fn run(flags: &[&str]) -> (KillOnDrop, String, Group) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tcaplus-simulator"));
    let mut program =
        KillOnDrop(command.arg("--task-duration=0s").args(flags).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(program.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let settings = Settings {
        timeout: Duration::from_secs(60),
        calls_per_second: 100,
        ..Settings::new(url.parse().unwrap())
    };
    (program, url, client(settings).group(credentials(), location("7")))
}

#[tokio::test]
async fn a_flag_makes_it_behave_as_captured() {
    for (flags, read_cu) in [(&[][..], 80), (&["--as-captured"], 60)] {
        let (_program, _, group) = run(flags);
        create(&group, "players").await;
        assert_eq!(group.list_live(usize::MAX).await.unwrap()[0].capacity.read_cu, read_cu);
    }
}

#[tokio::test]
async fn a_flag_starts_it_with_unmarked_tables_in_group_2() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/console.proto");
    std::fs::write(file, proto("players", "")).unwrap();
    let (_program, url, _) = run(&["--console-tables", file]);
    let group = client(Settings::new(url.parse().unwrap())).group(credentials(), location("2"));
    let tables = group.list_live(usize::MAX).await.unwrap();
    assert_eq!(Vec::from_iter(tables.iter().map(|it| (&*it.name, &*it.memo))), [("players", "")]);
}

#[tokio::test]
async fn it_prints_its_url_lists_its_tables_and_ends_on_sigterm() {
    let (mut program, url, group) = run(&[]);
    task(create(&group, "players").await);

    let mut stream = TcpStream::connect(url.strip_prefix("http://").unwrap()).unwrap();
    stream.write_all(b"GET /tables HTTP/1.0\r\n\r\n").unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    let tables: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    let summary = ["group", "name", "type", "fields", "memo", "state"].map(|member| &tables[0][member]);
    assert_eq!(json!(summary), json!(["7", "players", "GENERIC", ["id"], "mine", "live"]));

    Command::new("sh").args(["-c", &format!("kill -TERM {}", program.0.id())]).status().unwrap();
    assert!(program.0.wait().unwrap().success());
}
