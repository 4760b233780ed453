use super::*;

#[test]
fn a_list_may_name_absent_and_empty_files_and_the_first_value_wins() {
    let desk = Desk::new();
    // As `kubectl config` leaves a file that it has emptied.
    let emptied =
        desk.write("emptied", "apiVersion: v1\nkind: Config\nclusters: null\ncurrent-context: \"\"\n");
    let later = desk.write("later", desk.config(json!({ "token": "wrong" }), json!({})).to_string());
    let list = [
        desk.path("absent").display().to_string(),
        desk.write("empty", ""),
        emptied,
        desk.save(&desk.plain()),
        later,
    ];
    desk.works_with(&format!("{}:", list.join(":")), &[], || ());
}

#[test]
fn files_as_people_and_tools_save_them_work() {
    let desk = Desk::new();
    desk.write("token", format!("{}\r\n", desk.token));
    desk.works(&desk.config(json!({ "tokenFile": "token", "token": "stale" }), json!({})));

    let blanks = json!({ "token": desk.token, "tokenFile": "", "client-key": "", "client-certificate-data": "", "as": "" });
    let wrapped = BASE64_STANDARD.encode(desk.lab.bed.cluster.ca_pem()).replace('A', "\nA");
    let slashed = format!("https://{}/", desk.lab.bed.cluster.addr());
    let mut config = desk
        .config(blanks, json!({ "certificate-authority-data": wrapped, "server": slashed, "proxy-url": "" }));
    config["contexts"].as_array_mut().unwrap().push(json!({ "name": "unfinished", "context": {} }));
    desk.works(&config);

    let twice = format!(
        "current-context: old\r\n{}",
        desk.plain()
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}: {value}\r\n"))
            .collect::<String>()
    );
    let utf16 = Vec::from_iter(format!("\u{feff}{twice}").encode_utf16().flat_map(u16::to_le_bytes));
    desk.works_with(&desk.write("config", utf16), &[], || ());

    let (certificate, key) = desk.lab.bed.cluster.client_identity();
    desk.write("both.pem", certificate + &key);
    desk.works(
        &desk.config(json!({ "client-certificate": "both.pem", "client-key": "both.pem" }), json!({})),
    );
}

#[test]
fn a_kubeconfig_that_cannot_work_gets_one_message_that_names_the_cause() {
    let desk = Desk::new();
    let (certificate, key) = desk.lab.bed.cluster.client_identity();
    let mut der = BASE64_STANDARD
        .decode(String::from_iter(certificate.lines().filter(|line| !line.starts_with('-'))))
        .unwrap();
    let version = der.windows(5).position(|field| field == [0xa0, 3, 2, 1, 2]).unwrap();
    der[version + 4] = 0;
    let v1 =
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    let stranger = tcaplus_testkit::proxy::Responder::start(|_| (200, json!({})));

    let v1 =
        json!({ "client-certificate": desk.write("v1.pem", v1), "client-key": desk.write("key.pem", key) });
    let with_key = |name: &str, key: &str| {
        let key = format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n");
        json!({ "client-certificate": desk.write("v3.pem", &certificate), "client-key": desk.write(name, key) })
    };
    let exec = |script: &str| json!({ "exec": { "command": "/bin/sh", "args": ["-c", script] } });
    for (user, cluster, cause) in [
        (v1, json!({}), "X.509 v1"),
        (with_key("short.pem", "AAAA"), json!({}), "is not RSA of 2048 bits"),
        (json!({ "tokenFile": "nowhere" }), json!({}), "cannot read the token file"),
        (json!({ "token": "hunter2\nhunter2" }), json!({}), "not one line"),
        (json!({ "auth-provider": { "name": "azure" } }), json!({}), "exec credential plugin"),
        (
            json!({ "exec": { "command": "/absent", "installHint": "Get it\nhere." } }),
            json!({}),
            "not installed. Get it here.",
        ),
        (exec("echo hunter2; exit 3"), json!({}), "/bin/sh failed"),
        (exec("echo hunter2"), json!({}), "printed no ExecCredential"),
        (json!({}), json!({ "server": "ftp://me:hunter2@127.0.0.1" }), "is not a URL"),
        (json!({}), json!({ "server": stranger.url }), "not signed by"),
        (json!({}), json!({ "certificate-authority-data": "AAAA" }), "no PEM certificate"),
    ] {
        desk.fails(&desk.save(&desk.config(user, cluster)), &[], cause);
    }

    // In a pod, a broken kubeconfig must not lead to the pod's own account.
    let pod = [
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
        ("KUBERNETES_SERVICE_PORT", &desk.lab.bed.cluster.addr().port().to_string()),
    ];
    desk.fails(&desk.write("broken", "users: [{token: hunter2"), &pod, "broken: ");
    desk.fails(&desk.write("dangling", "current-context: gone"), &pod, "no context \"gone\"");
}
