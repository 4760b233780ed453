//! Schemas inside manifests.

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde_json::json;

use crate::support::{Project, config_map, player, resource};

#[test]
fn every_form_of_manifest_has_the_digest_of_its_files() {
    let (project, proto) = (Project::new(), player("// 玩家 !x, y"));
    let digest = project.write("game.proto", &proto).run("digest game.proto").expect(0, "sha256:").stdout;

    let object = |section: &str, value: &str| json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "a" }, section: { "game.proto": value, "n": 1 } });
    let mut wrapped = BASE64.encode(&proto);
    wrapped.insert(70, '\n');
    let yaml = config_map("a", &proto);
    let forms: [Vec<u8>; 8] = [
        format!(
            "# rendered\n---\n{yaml}---\nkind: Deployment\n{}",
            config_map("b", "").replace(".proto", ".txt")
        )
        .into(),
        yaml.replace('\n', "\r\n").into(),
        format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        (yaml.clone() + &resource("t", "configMapRef: {name: a}")).into(),
        resource("t", &format!("configMapTemplate: {{name: a, data: {{game.proto: {}}}}}", json!(proto)))
            .into(),
        format!("{{\"kind\": \"Secret\"}}\n{:#}", object("data", &proto)).into(),
        object("binaryData", &wrapped).to_string().into(),
        json!({ "apiVersion": "v1", "kind": "List", "items": [object("data", &proto)] }).to_string().into(),
    ];
    for (index, form) in forms.iter().enumerate() {
        assert_eq!(project.pipe(form, "digest -").expect(0, "").stdout, digest, "form {index}");
    }
    assert_eq!(project.write("rendered/all.yaml", yaml).run("digest rendered").stdout, digest);
}

#[test]
fn each_schema_of_a_stream_is_checked_alone() {
    let stream = [
        config_map("good", &player("")),
        config_map("bad", &player("Item item = 2;")),
        resource("game", "configMapRef: {name: good}"),
        resource("lost", "configMapRef: {name: elsewhere}"),
    ];
    let report =
        Project::new().pipe(stream.concat(), "check - -o json").expect(1, "is not in the manifests").json();
    let names: Vec<_> = report["schemas"].as_array().unwrap().iter().map(|schema| &schema["name"]).collect();
    assert_eq!(names, ["Tcaplus game", "Tcaplus lost", "ConfigMap bad"]);
    assert_eq!((&report["digest"], &report["tables"][0]["name"]), (&json!(null), &json!("player")));
    assert_eq!(report["diagnostics"][1]["line"], 6);
}

#[test]
fn a_pin_must_match_but_another_checksum_is_opaque() {
    let (project, files) = (Project::new(), config_map("a", &player("")));
    let digest = project.pipe(&files, "digest -").stdout;
    let check = |checksum: &str| {
        project.pipe(
            files.clone() + &resource("t", &format!("configMapRef: {{name: a}}, checksum: '{checksum}'")),
            "check -",
        )
    };
    check(digest.trim()).expect(0, "1 table");
    check("release-7").expect(0, "1 table");
    check("sha256:00").expect(1, &format!("pins sha256:00, and the files have {}", digest.trim()));
}

#[test]
fn a_malformed_manifest_is_refused_with_its_cause() {
    let holding =
        |sections: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, {sections}}}");
    let aliases: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (manifest, cause) in [
        ("a: b: c".to_owned(), "not valid YAML or JSON"),
        ("a: [!!str, b]".to_owned(), "line 1: put a space between a tag and a comma"),
        (format!("a: b\n...\n{}", holding("data: {a.proto: ''}")), "kubectl would drop the rest"),
        ("a:\n\tb: c".to_owned(), "indent with spaces"),
        ("a:\u{a0}b\nc: d".to_owned(), "no-break"),
        ("[".repeat(100_000), "not valid YAML or JSON"),
        (format!("a0: &a0 x\n{aliases}"), "not valid YAML or JSON"),
        (holding("data: {a.proto: {message: A}}"), "ConfigMap a: data key a.proto must be text"),
        (holding("data: {dir/a.proto: ''}"), "may hold only letters"),
        (holding("binaryData: {a.proto: '!'}"), "is not base64"),
        (holding("data: {a.proto: ''}, binaryData: {a.proto: ''}"), "in both data and binaryData"),
        (resource("t", ""), "exactly one of configMapTemplate and configMapRef"),
        (resource("t", "").replace("/v1", "/v2"), "apiVersion must be example.blazehu.com/v1"),
        (holding("data: {}").replace("ConfigMap", "Configmap"), "and kind ConfigMap"),
    ] {
        Project::new().pipe(manifest, "check -").expect(2, cause);
    }
}
