//! `kubectl-tcaplus` beside `protoc`, and on many manifests. This part needs no cluster.

use std::{fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result};
use serde_json::json;
use tcaplus_e2e::{binary, proto};
use tcaplus_testkit::{Program, ScratchDir, stdout_of};

use crate::figures::{Figures, OURS, milliseconds};

const RUNS: usize = 21;
/// For what takes many seconds.
const FEW_RUNS: usize = 3;
const OPTIONS: &str = r#"syntax = "proto2";
package tcaplusservice;
import "google/protobuf/descriptor.proto";
extend google.protobuf.MessageOptions { optional string tcaplus_primary_key = 60000; }
"#;

/// A column's name, and the command line that it measures.
type Entrant = (&'static str, Vec<String>);

pub fn run() -> Result<()> {
    type Part = fn(&Path) -> Result<Vec<Entrant>>;
    let parts: [(&str, Part, usize); 5] = [
        ("check on 200 tables", one_file, RUNS),
        ("check -R on 5,000 files that hold 200 tables", tree, RUNS),
        ("plan on resources that share 250 tables", resources, RUNS),
        ("plan on a history of 20 realms and 24 tables, by its commits", history, FEW_RUNS),
        ("check on small JSON objects", small_objects, RUNS),
    ];
    for (title, prepare, runs) in parts {
        let dir = ScratchDir::new()?;
        println!("\n### {title}\n\n{}", race(dir.path(), &prepare(dir.path())?, runs)?);
    }
    Ok(())
}

/// GNU time gives the peak memory, and bash the CPU time in milliseconds.
fn race(dir: &Path, entrants: &[Entrant], runs: usize) -> Result<Figures> {
    let script = r#"TIMEFORMAT='%3U %3S'; { time command time -f %M "$@" >/dev/null; } 2>&1"#;
    let mut figures = Figures::default();
    for _ in 0..runs {
        for (name, line) in entrants {
            let started = Instant::now();
            let printed =
                stdout_of(Command::new("bash").args(["-c", script, "-"]).args(line).current_dir(dir))
                    .context("this part needs GNU time, and protoc with its standard imports")?;
            figures.add("Wall time (ms)", name, milliseconds(started.elapsed()));
            let numbers =
                Vec::from_iter(printed.split_whitespace().filter_map(|word| word.parse::<f64>().ok()));
            let [kib, user, system] = numbers.last_chunk().context("time printed no figures")?;
            figures.add("CPU time (ms)", name, ((user + system) * 1e3).round());
            figures.add("Peak memory (MiB)", name, kib / 1024.0);
        }
    }
    Ok(figures)
}

fn ours(args: &str) -> Vec<String> {
    let program = binary("kubectl-tcaplus").to_string_lossy().into_owned();
    [program].into_iter().chain(args.split(' ').map(str::to_owned)).collect()
}

fn protoc(files: impl IntoIterator<Item = String>) -> Vec<String> {
    ["protoc", "--descriptor_set_out=/dev/null"].map(str::to_owned).into_iter().chain(files).collect()
}

fn tables(count: usize, fields: usize) -> String {
    let fields = proto::fields(fields).replace("; ", ";\n  ");
    let tables: String = (0..count).map(|n| proto::table(&format!("table_{n}"), &fields)).collect();
    format!("{}{tables}", proto::HEADER)
}

fn one_file(dir: &Path) -> Result<Vec<Entrant>> {
    fs::write(dir.join("game.proto"), tables(200, 29))?;
    fs::write(dir.join("tcaplusservice.optionv1.proto"), OPTIONS)?;
    Ok(vec![(OURS, ours("check .")), ("protoc", protoc(["game.proto".to_owned()]))])
}

/// 200 folders, each with a table, the types that it imports, and 23 RPC files.
fn tree(dir: &Path) -> Result<Vec<Entrant>> {
    fs::write(dir.join("tcaplusservice.optionv1.proto"), OPTIONS)?;
    let (mut all, mut table_files) = (Vec::new(), Vec::new());
    let fields = proto::fields(10);
    for area in (0..200).map(|n| format!("area{n}")) {
        fs::create_dir(dir.join(&area))?;
        let mut write = |name: &str, body: String| {
            all.push(format!("{area}/{name}.proto"));
            fs::write(
                dir.join(&area).join(format!("{name}.proto")),
                format!("syntax = \"proto3\";\npackage {area};\n{body}"),
            )
        };
        let import = format!("import \"{area}/types.proto\";\n");
        write("types", format!("message Item {{ {fields} }}\n"))?;
        let table = proto::table(&format!("table_{area}"), &format!("{}Item item = 31;", proto::fields(28)));
        write("tables", format!("{import}import \"tcaplusservice.optionv1.proto\";\n{table}"))?;
        for n in 0..23 {
            let messages =
                format!("message Ask{n} {{ Item item = 1; {fields} }}\nmessage Answer{n} {{ {fields} }}\n");
            write(
                &format!("rpc{n}"),
                format!("{import}{messages}service S{n} {{ rpc Call(Ask{n}) returns (Answer{n}); }}\n"),
            )?;
        }
        table_files.push(format!("{area}/tables.proto"));
    }
    Ok(vec![
        (OURS, ours("check -R .")),
        ("protoc", protoc(all)),
        ("protoc, table files only", protoc(table_files)),
    ])
}

/// Each resource has its own table group, and every table gains a field.
fn resources(dir: &Path) -> Result<Vec<Entrant>> {
    for count in [25_000, 2_500] {
        for (version, fields) in [("old", 29), ("new", 30)] {
            let text = tables(250, fields).replace('\n', "\n    ");
            let mut yaml = format!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: tables\ndata:\n  game.proto: |\n    {text}\n"
            );
            for n in 0..count {
                yaml += &format!(
                    "---\napiVersion: example.blazehu.com/v1\nkind: Tcaplus\nmetadata:\n  name: realm-{n}\nspec:\n  \
                     configMapRef:\n    name: tables\n  target:\n    region: ap-shanghai\n    clusterId: \"1\"\n    \
                     tableGroupId: \"{n}\"\n    credentialsSecretRef:\n      name: tencent\n"
                );
            }
            fs::write(dir.join(format!("{version}-{count}.yaml")), yaml)?;
        }
    }
    let plan = |count| ours(&format!("plan --from old-{count}.yaml new-{count}.yaml"));
    Ok(vec![("25000", plan("25000")), ("2500", plan("2500"))])
}

/// Each commit adds a field to one table, or rolls it back, which `Keep` leaves undone. The realms open one by one, in
/// three waves. Each opening also gives up a field for good, so that no two realms remember the same.
fn history(dir: &Path) -> Result<Vec<Entrant>> {
    const REALMS: usize = 20;
    let realm = |n: usize| {
        let wave = n.min(1) + usize::from(n > 4);
        let rollout =
            wave.checked_sub(1).map(|it| json!({ "after": { "matchLabels": { "wave": format!("w{it}") } } }));
        let target = json!({ "region": "ap-shanghai", "clusterId": "1", "tableGroupId": n.to_string() });
        let realm = json!({
            "apiVersion": "example.blazehu.com/v1",
            "kind": "Tcaplus",
            "metadata": { "name": format!("realm-{n}"), "labels": { "wave": format!("w{wave}") } },
            "spec": { "configMapRef": { "name": "tables" }, "removalPolicy": "Keep", "rollout": rollout, "target": target },
        });
        realm.to_string()
    };
    let file = |path: String, text: String| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
    let table = |n: usize, fields| {
        let table = proto::table(&format!("table_{n}"), &proto::fields(fields));
        file(format!("tables/proto/{n}.proto"), format!("{}{table}", proto::HEADER))
    };
    let opening = |n: usize| {
        let files = Vec::from_iter((0..24).map(|n| format!("proto/{n}.proto")));
        let kustomization = json!({
            "resources": Vec::from_iter((0..=n).map(|n| format!("realms/{n}.json"))),
            "configMapGenerator": [{ "name": "tables", "files": files, "options": { "disableNameSuffixHash": true } }],
        });
        let event = proto::table("event", &format!("int64 season_{n} = {};", n + 100));
        file(format!("tables/realms/{n}.json"), realm(n))
            + &file("tables/proto/23.proto".into(), format!("{}{event}", proto::HEADER))
            + &file("tables/kustomization.yaml".into(), kustomization.to_string())
    };
    let head = "commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n";
    let kubectl = Program::Kubectl.path()?;
    let path = format!(
        "PATH={}:{}",
        kubectl.parent().context("kubectl has no folder")?.display(),
        std::env::var("PATH")?
    );
    let mut entrants = Vec::new();
    for (name, rendered, commits) in
        [("2000", "2000, kustomize", 2000), ("20000", "20000, kustomize", 20_000)]
    {
        let mut stream = head.to_owned() + &opening(0);
        stream.extend((0..23).map(|n| table(n, 20)));
        for n in 1..commits {
            stream += &(head.to_owned()
                + &table(n % 23, 21 + n / 23 % 10)
                + &file("server/version".into(), n.to_string()));
            stream.extend((n % (commits / REALMS) == 0).then(|| opening(n / (commits / REALMS))));
        }
        fs::write(dir.join("stream"), stream)?;
        let import = r#"git init -q -b main "$0" && cd "$0" && git fast-import --quiet < ../stream && git checkout -q main"#;
        stdout_of(Command::new("sh").args(["-c", import, name]).current_dir(dir))?;
        entrants.push((name, ours(&format!("plan --from main {name}/tables/proto {name}/tables/realms"))));
        let plan = ours(&format!("plan --from main -k {name}/tables"));
        entrants.push((rendered, [vec!["env".into(), path.clone()], plan].concat()));
    }
    Ok(entrants)
}

/// One schema among ConfigMaps that have none, in a List as `kubectl get -o json` prints it.
fn small_objects(dir: &Path) -> Result<Vec<Entrant>> {
    let config_map = |name: &str, key: &str, value: &str| json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name }, "data": { key: value } });
    for mib in [30, 3] {
        let mut list = format!(
            r#"{{"apiVersion":"v1","kind":"List","items":[{}"#,
            config_map("t", "game.proto", &tables(1, 1))
        );
        while list.len() < mib << 20 {
            list += &format!(",{}", config_map(&format!("c{}", list.len()), "a", "b"));
        }
        fs::write(dir.join(format!("{mib}.json")), list + "]}")?;
    }
    Ok(vec![("30 MiB", ours("check 30.json")), ("3 MiB", ours("check 3.json"))])
}
