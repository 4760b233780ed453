//! kubectl-tcaplus beside a cluster, the operators and kubectl.

use std::{fs, process::Command};

use tcaplus_api::Reason;
use tcaplus_simulator::Simulator;
use tcaplus_testkit::{Program, repo_root, stdout_of};

use crate::prelude::*;

fn said(output: &std::process::Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into()
}

#[test]
fn the_plugin_and_the_operator_agree_on_a_plan_and_its_approval() {
    let (lab, operator) = running(External, "");
    let plan = |files: &proto::Files| {
        fs::write(lab.dir().join("game.proto"), &files["game.proto"]).unwrap();
        let output = lab.plugin("plan t game.proto -o json", "");
        (output.status.code(), serde_json::from_slice::<Value>(&output.stdout).unwrap()["id"].take())
    };
    assert_eq!(plan(&version(2)).0, Some(0));
    let retyped = file(table("player", "string f2 = 2;"));
    assert_eq!(plan(&retyped).0, Some(1));
    lab.submit("t", &retyped, IncompatibleChange);
    assert_eq!(lab.plugin("approve t --yes", "").status.code(), Some(1));

    let id = lab.submit("t", &version(0), ApprovalRequired).plan.unwrap().id.unwrap();
    assert_eq!(plan(&version(0)), (Some(3), json!(id)));
    assert_has!(said(&lab.plugin("status t", "")), "player", "f2", "approve");

    assert_has!(said(&lab.plugin("approve t", "n\n")), "f2");
    operator.stop();
    lab.patch_spec("t", json!({ "checksum": "ahead of status" }));
    assert_eq!(lab.plugin("approve t --yes", "").status.code(), Some(1));
    assert!(lab.get(Tcaplus, "t")["spec"]["approvedPlan"].is_null());

    let _operator = operator.twin().ready();
    lab.await_reason("t", ApprovalRequired);
    assert!(lab.plugin("approve t --yes", "").status.success());
    assert_eq!(lab.await_reason("t", Accepted).applied_digest, Some(digest(&version(0))));

    let missing = lab.plugin("status nothing", "");
    assert_eq!(missing.status.code(), Some(2));
    assert_has!(said(&missing), "nothing");
}

for_both!(a_tree_its_config_map_and_the_operator_have_one_digest_and_one_verdict);

fn a_tree_its_config_map_and_the_operator_have_one_digest_and_one_verdict(variant: Variant) {
    let lab = Lab::shared();
    let _operator = lab.start(variant, "");
    let sample = repo_root().join("samples/tree/proto");
    stdout_of(Command::new("cp").arg("-R").arg(sample).arg(lab.dir())).unwrap();
    let apply = |reason: Reason| {
        let flags = if variant == Owned { "--name world --template" } else { "--name world-tables" };
        apply(&lab, &said(&lab.plugin(&format!("pack -R proto {flags}"), "")));
        if variant == External && lab.find(Tcaplus, "world").is_none() {
            lab.kubectl("apply -f samples/tree/deploy");
            lab.patch_spec("world", json!({ "removalPolicy": "Hold" }));
        }
        let digest = Some(said(&lab.plugin("digest -R proto", "")).trim().to_owned());
        lab.await_status("world", |status| {
            status.source_digest == digest && ready(status).0 == reason.as_str()
        })
    };
    let edit = |path: &str, from: &str, to: &str| {
        let path = lab.dir().join(path);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
        let output = lab.plugin("plan world -R proto -o json", "");
        (output.status.code(), serde_json::from_slice::<Value>(&output.stdout).unwrap()["id"].take())
    };
    assert_eq!(apply(Accepted).table_count, Some(2));
    assert_eq!(lab.plugin("plan world proto", "").status.code(), Some(2));

    let planned = edit("proto/mail/types.proto", "string subject = 2;", "");
    assert_eq!(planned, (Some(3), json!(apply(ApprovalRequired).plan.unwrap().id)));
    assert_eq!(edit("proto/guild/types.proto", "uint64 player_id", "string player_id").0, Some(1));
    apply(IncompatibleChange);
}

#[test]
fn a_table_that_comes_back_is_judged_by_what_the_record_has_of_it() {
    let (lab, cloud) = (Lab::shared(), Simulator::start());
    lab.add_credentials();
    let _operator = lab.start(External, &format!("--tencent-endpoint {}", cloud.endpoint()));
    let with_guild = |more: &str| file(table("player", &fields(1)) + &table("guild", &(fields(1) + more)));
    lab.add(External, "t", &with_guild(""), json!({ "target": target("1") }));
    lab.await_reason("t", Applied);
    let without = version(1);
    let id = lab.submit("t", &without, ApprovalRequired).plan.unwrap().id;
    lab.patch_spec("t", json!({ "approvedPlan": id }));
    lab.await_verdict("t", &without, Applied);

    let indexed = with_guild("option (tcaplusservice.tcaplus_index) = \"by_id(id)\";");
    fs::write(lab.dir().join("game.proto"), &indexed["game.proto"]).unwrap();
    let planned = lab.plugin("plan t game.proto", "");
    assert_eq!(planned.status.code(), Some(1));
    assert_has!(said(&planned), "incompatible", "guild");
    lab.submit("t", &indexed, IncompatibleChange);

    let spec = json!({ "configMapTemplate": { "name": "t", "data": without }, "target": target("2") });
    let moved = json!({ "apiVersion": "example.blazehu.com/v1", "kind": "Tcaplus", "metadata": { "name": "t" }, "spec": spec });
    assert_has!(said(&lab.plugin("plan t -", &moved.to_string())), "tableGroupId changes from 1 to 2");
}

#[track_caller]
fn apply(lab: &Lab, manifest: &str) {
    let output = lab.try_kubectl("apply --server-side -f -", manifest);
    assert!(output.status.success(), "{}", said(&output));
}

#[test]
fn packed_files_reach_the_cluster_byte_for_byte() {
    let lab = Lab::shared();
    let whole = file(table("player", ""))["game.proto"].clone();
    let forms = [
        whole.replace('\n', "\r\n"),
        format!("\u{feff}{whole}"),
        format!("\n\n  {whole}\n\n"),
        format!("\t{whole}  \n \t"),
        format!(" \n{whole}/*\n---\n...\n# \"'\\ \u{2028} \u{1b} \u{202e} 玩家 🎮 */"),
        format!("{whole}/*\n---\n# 玩家 🎮: - */ "),
    ];
    for text in forms {
        fs::write(lab.dir().join("1.proto"), &text).unwrap();
        apply(&lab, &said(&lab.plugin("pack 1.proto --name no", "")));
        assert_eq!(lab.get(ConfigMap, "no")["data"], json!({ "1.proto": text }));
    }
    fs::write(lab.dir().join("1.proto"), format!("{whole}// \u{85} \u{7f}")).unwrap();
    apply(&lab, &said(&lab.plugin("pack 1.proto --name c1", "")));
    let stored = lab.get(ConfigMap, "c1").to_string();
    assert_eq!(said(&lab.plugin("digest -", &stored)), said(&lab.plugin("digest 1.proto", "")));
}

/// Each stream leaves the ConfigMap `a`. Its `.proto` keys need not compile to have a digest.
#[test]
fn a_manifest_has_the_files_that_kubectl_sends() {
    let lab = Lab::shared();
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    let data = |lines: &str| format!("{head}data:\n{lines}");
    let after = |labels: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  labels:\n    {labels}\n---\n{}",
            data("  a.proto: x")
        )
    };
    let json =
        r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a.proto": "x"}}"#;
    let streams = [
        after("commit: 48e7315"),
        after("app: a\n    app: b"),
        after("app: \"a\"#comment"),
        after("app: &k key\n    *k: value"),
        data("  a.proto: x\n  a.proto: z\n"),
        data("  a.proto: x\ndata:\n  b.proto: z\n"),
        data("  a.proto: x\n  <<: {a.proto: merged}\n"),
        data("  <<: [{a.proto: first}, {a.proto: second, b.proto: z}]\n"),
        data("  a.proto: !!binary eHl6\n  b.proto: !!str 12\n  c.proto: !local 12\n"),
        data("  a.proto: |\n    no line feed at the end"),
        data("  a.proto: |+\n    x\n\n\n--- # comment\n"),
        data("  a.proto: >\n    x\n    y\n\n     z\n"),
        data("  a.proto: |\n    x\u{85}    y\u{2028}    z\n"),
        data("  a.proto: x\n  # comment\u{2028}  b.proto: hidden\n"),
        data("  a.proto: |\n    x\n    y\n").replace('\n', "\r\r\n"),
        data("  a.proto: x\n...\n]] not read\n"),
        format!("null\n---#\n\u{feff}{}", data("  ? a.proto\n  : x\n")),
        format!("{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": []}}\n{}", data("  a.proto: x\n")),
        "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n  data: {a.proto: x}\n"
            .to_owned(),
        format!("{}items:\n- {json}\n", data("  outer.proto: x\n")),
        json.replace("}}", r#"}, "data": {"b.proto": "y"}}"#),
        json.replace("\"v1\"", "\"/v1\""),
    ];
    for stream in streams {
        let sent = lab.try_kubectl("annotate --local -f - -o json seen=yes", &stream);
        assert!(sent.status.success(), "{stream:?}: {}", said(&sent));
        let objects = serde_json::Deserializer::from_slice(&sent.stdout).into_iter::<Value>();
        let files = serde_json::from_value(objects.last().unwrap().unwrap()["data"].take()).unwrap();
        assert_eq!(said(&lab.plugin("digest -", &stream)).trim(), digest(&files), "{stream:?}");
    }
}

#[test]
fn kubectl_completes_the_plugins_words() {
    let mut kubectl = Command::new(Program::Kubectl.path().unwrap());
    kubectl.env("PATH", binary("kubectl_complete-tcaplus").parent().unwrap()).env("KUBECONFIG", "/dev/null");
    let answer = stdout_of(kubectl.args(["__complete", "tcaplus", "plan", "-o", "mark"])).unwrap();
    assert_eq!(answer, "markdown\tA comment for a pull request\n:4\n");
}
