use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;

const SCRIPT: &[u8] = b"#!/bin/sh\necho installed\n";

/// Serves the files on loopback until the tests end, and returns the URL.
fn serve(files: Vec<(String, Vec<u8>)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let head: Vec<_> = head.collect();
            let file = files.iter().find(|(path, _)| head[0].split(' ').nth(1) == Some(path));
            let (status, body) = file.map_or((404, &[][..]), |(_, body)| (200, body));
            write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        }
    });
    url
}

/// Installs from a server with those files, and returns what the installed program prints.
fn install_and_run(program: Program, files: Vec<(String, Vec<u8>)>) -> Result<String> {
    let url = serve(files);
    let origin = Origin { kubernetes: &url, github: &url, helm: &url, os: "linux", arch: "amd64" };
    let prefix = tempfile::tempdir()?;
    let path = prefix.path().join("bin").join(program.name());
    let outcome = Release::of(program, "1.2.3", &origin)?.install(prefix.path());
    assert_eq!(path.exists(), outcome.is_ok());
    outcome.and_then(|()| stdout_of(&mut Command::new(path)))
}

fn kubectl_release(checksum: &str) -> Vec<(String, Vec<u8>)> {
    let path = "/release/v1.2.3/bin/linux/amd64/kubectl";
    vec![(path.to_owned(), SCRIPT.into()), (format!("{path}.sha256"), checksum.into())]
}

#[test]
fn a_kubernetes_program_has_a_bare_checksum() {
    assert_eq!(install_and_run(Program::Kubectl, kubectl_release(&sha256(SCRIPT))).unwrap(), "installed\n");
}

#[test]
fn kind_has_a_named_checksum() {
    let path = format!("/kubernetes-sigs/kind/releases/download/v{KIND}/kind-linux-amd64");
    let checksum = format!("{}  kind-linux-amd64\n", sha256(SCRIPT));
    let files = vec![(format!("{path}.sha256sum"), checksum.into()), (path, SCRIPT.into())];
    assert_eq!(install_and_run(Program::Kind, files).unwrap(), "installed\n");
}

#[test]
fn etcd_comes_in_an_archive_with_a_list_of_checksums() {
    let (work, name) = (tempfile::tempdir().unwrap(), format!("etcd-v{ETCD}-linux-amd64"));
    fs::create_dir(work.path().join(&name)).unwrap();
    fs::write(work.path().join(&name).join("etcd"), SCRIPT).unwrap();
    let archive = Command::new("tar").current_dir(&work).args(["-czf", "-", &name]).output().unwrap().stdout;
    let checksums = format!("{}  other.zip\n{}  {name}.tar.gz\n", sha256(b""), sha256(&archive));

    let folder = format!("/etcd-io/etcd/releases/download/v{ETCD}");
    let files = vec![
        (format!("{folder}/SHA256SUMS"), checksums.into()),
        (format!("{folder}/{name}.tar.gz"), archive),
    ];
    assert_eq!(install_and_run(Program::Etcd, files).unwrap(), "installed\n");
}

#[test]
fn helm_comes_in_an_archive_named_after_the_platform() {
    let (work, file) = (tempfile::tempdir().unwrap(), format!("helm-v{HELM}-linux-amd64.tar.gz"));
    fs::create_dir(work.path().join("linux-amd64")).unwrap();
    fs::write(work.path().join("linux-amd64/helm"), SCRIPT).unwrap();
    let archive =
        Command::new("tar").current_dir(&work).args(["-czf", "-", "linux-amd64"]).output().unwrap().stdout;
    let checksum = format!("{}  {file}\n", sha256(&archive));
    let files = vec![(format!("/{file}.sha256sum"), checksum.into()), (format!("/{file}"), archive)];
    assert_eq!(install_and_run(Program::Helm, files).unwrap(), "installed\n");
}

#[test]
fn a_wrong_or_missing_checksum_installs_nothing() {
    let error = |files| install_and_run(Program::Kubectl, files).unwrap_err().to_string();
    assert!(error(kubectl_release(&sha256(b"another file"))).contains("was published"));
    assert!(error(kubectl_release("")).contains("has no checksum for kubectl"));
    assert!(error(Vec::new()).contains("404"));
}

#[test]
fn macos_is_pointed_to_conda_for_the_control_plane() {
    let origin = Origin { kubernetes: "", github: "", helm: "", os: "darwin", arch: "arm64" };
    assert!(Release::of(Program::Kubectl, "1.2.3", &origin).is_ok());
    let error = Release::of(Program::KubeApiserver, "1.2.3", &origin).err().unwrap();
    assert!(error.to_string().contains("install micromamba"));
}
