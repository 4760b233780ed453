//! `status -o html`, as a browser shows it.

use std::{net::TcpListener, process::Command};

use tcaplus_testkit::{Port, Process, stdout_of};

use super::*;

/// What a reader of the page would find.
const LOOK: &str = "
    const all = selector => [...document.querySelectorAll(selector)];
    const folded = { height: document.documentElement.scrollHeight, text: document.body.innerText };
    all('details').forEach(details => details.open = true);
    const edge = cell => `${getComputedStyle(cell).borderTopStyle} ${getComputedStyle(cell).borderTopWidth}`;
    const waves = all('.wave').sort((a, b) => a.offsetTop - b.offsetTop);
    return {
        folded,
        title: document.title,
        waves: waves.map(wave => [wave.querySelector('h2').innerText, wave.querySelectorAll('.cell').length]),
        cells: Object.fromEntries(all('.cell').map(cell => [cell.firstChild.innerText, cell.innerText])),
        edges: new Set(all('.cell').map(edge)).size,
        causes: all('.cause').length,
        deadLinks: all('a').filter(link => !document.querySelector(link.getAttribute('href'))).length,
        foreign: all('script, img, iframe, blink, body style, [onerror]').length,
        requests: performance.getEntriesByType('resource').length,
        isTooWide: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    };";

struct Browser {
    session: String,
    /// It never answers, so nothing of Firefox's own leaves the machine.
    _proxy: TcpListener,
    _driver: Process,
}

/// A WebDriver command.
fn post(url: &str, body: Value) -> Value {
    let mut curl = Command::new("curl");
    curl.args(["-sS", "--noproxy", "*", "--retry", "60", "--retry-delay", "1", "--retry-connrefused"]);
    curl.args(["-H", "Content-Type: application/json", "-d", &body.to_string(), url]);
    let value = serde_json::from_str::<Value>(&stdout_of(&mut curl).unwrap()).unwrap()["value"].take();
    assert!(value["error"].is_null(), "{value}");
    value
}

impl Browser {
    fn start(lab: &Lab) -> Self {
        let (port, proxy) = (Port::reserve().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        // conda-forge's `firefox` is a script, and finds no GTK by itself.
        let script = r#"bin=$(dirname "$(command -v geckodriver)")
            if [ -d "$bin/FirefoxApp" ]; then export PATH="$bin/FirefoxApp:$PATH" LD_LIBRARY_PATH="$bin/../lib"; fi
            exec geckodriver --port "$0" --websocket-port 0 --profile-root "$HOME""#;
        let mut driver = Command::new("sh");
        driver.args(["-c", script, &port.addr().port().to_string()]).env("HOME", lab.dir());
        let driver = Process::spawn(driver, &lab.dir().join("geckodriver.log")).unwrap();
        let address = proxy.local_addr().unwrap().to_string();
        let capabilities = json!({
            "moz:firefoxOptions": { "args": ["-headless"], "prefs": { "network.proxy.failover_direct": false } },
            "proxy": { "proxyType": "manual", "httpProxy": address, "sslProxy": address },
        });
        let url = format!("http://{}/session", port.addr());
        let session = post(&url, json!({ "capabilities": { "alwaysMatch": capabilities } }));
        Self {
            session: format!("{url}/{}", session["sessionId"].as_str().unwrap()),
            _proxy: proxy,
            _driver: driver,
        }
    }

    /// Opens the page, and requires all that holds of any.
    fn look(&self, lab: &Lab, flags: &str, width: u32) -> Value {
        let page = lab.dir().join("fleet.html");
        fs::write(&page, plugin(lab, &format!("status -o html{flags}"), 0)).unwrap();
        post(&format!("{}/window/rect", self.session), json!({ "width": width, "height": 800 }));
        post(&format!("{}/url", self.session), json!({ "url": format!("file://{}", page.display()) }));
        let seen = post(&format!("{}/execute/sync", self.session), json!({ "script": LOOK, "args": [] }));
        let faults = ["deadLinks", "foreign", "requests", "isTooWide"].map(|it| &seen[it]);
        assert_eq!(json!(faults), json!([0, 0, 0, false]));
        seen
    }
}

/// So many realms: one stalled, one done, and the others waiting. `text` is in all that users write.
fn fleet(lab: &Lab, realms: usize, text: &str) {
    let since = "2025-01-01T00:00:00Z";
    for index in 0..realms {
        let (wave, earlier, type_, reason, waiting) = match index {
            0 => ("one", None, "Ready", "Applied", None),
            1 => ("one", None, "Stalled", "ApprovalRequired", None),
            2 => ("two", Some("one"), "Ready", "RemovalPending", Some("Servers")),
            3 => ("two", Some("one"), "Reconciling", "WaitingForWindow", Some("Window")),
            _ => ("three", Some("two"), "Reconciling", "WaitingForRollout", Some("Wave")),
        };
        let name = format!("realm-{}", realms - index);
        let rollout = earlier.map(|wave| json!({ "after": { "matchLabels": { "wave": wave } } }));
        realm(lab, &name, wave, json!({ "rollout": rollout, "approvedPlan": text }));
        let mut conditions = ["Ready", type_].map(|type_| condition(type_, reason, 1)).to_vec();
        conditions.dedup();
        conditions[0]["status"] = json!(if type_ == "Ready" { "True" } else { "False" });
        conditions.iter_mut().for_each(|it| it["message"] = json!(format!("{reason}: {text}")));
        let status = json!({
            "observedGeneration": 1, "conditions": conditions, "sourceDigest": "<blink>new", "appliedDigest": "<blink>old",
            "waiting": waiting.map(|cause| json!({ "for": cause, "since": since })),
            "plan": (type_ == "Stalled").then(|| json!({ "id": text, "changes": [] })),
            "history": [{ "digest": "<blink>old", "appliedAt": since, "changeCause": format!("cause: {text}") }],
        });
        set_status(lab, &name, status);
    }
}

const MARKUP: &str =
    "</p></li><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script><!-- &amp;";

#[test]
fn the_page_escapes_what_users_write() {
    let lab = Lab::shared();
    assert_has!(plugin(&lab, "status -o html", 0), "No realm is selected");
    fleet(&lab, 5, &format!("{MARKUP}\u{202e}"));
    let page = plugin(&lab, "status -o html", 0);
    assert_has!(page, "1 of 5 realms done, 1 needs a person", "onerror");
    assert!(["<img", "<script", "<blink", "<!--", "\u{202e}"].iter().all(|it| !page.contains(it)), "{page}");
}

#[test]
#[ignore = "needs firefox and geckodriver"]
fn firefox_shows_5_realms_and_1000_with_markup_as_text() {
    let (few, many) = (Lab::shared(), Lab::shared());
    let browser = Browser::start(&few);
    fleet(&few, 5, &format!("{MARKUP}{}", "w".repeat(150)));
    for width in [1200, 500] {
        let seen = browser.look(&few, "", width);
        assert_eq!(seen["title"], "1 of 5 realms done, 1 needs a person");
        assert_eq!(seen["waves"], json!([["First wave", 2], ["After wave=one", 2], ["After wave=two", 1]]));
        let states = [
            "Waits for an earlier wave",
            "Waits for a window",
            "Waits for old servers",
            "Needs a person",
            "Done",
        ];
        for (index, state) in states.iter().enumerate() {
            assert_has!(seen["cells"][format!("realm-{}", index + 1)].as_str().unwrap(), state);
        }
        assert_eq!(seen["edges"], 3, "each state has a border of its own");
        let text = seen["folded"]["text"].as_str().unwrap();
        for place in ["ApprovalRequired: ", "cause: ", "spec.approvedPlan: "] {
            assert_has!(text, format!("{place}{MARKUP}"));
        }
    }
    save(&few, &version(1));
    assert_has!(
        browser.look(&few, " --files game.proto", 1200)["title"].as_str().unwrap(),
        "0 of 5 realms ready for build"
    );

    fleet(&many, 1000, MARKUP);
    let seen = browser.look(&many, "", 1200);
    assert_eq!((seen["cells"].as_object().unwrap().len(), &seen["causes"]), (1000, &json!(4)));
    assert_has!(seen["folded"]["text"].as_str().unwrap(), "996 realms, for up to ");
    assert!(seen["folded"]["height"].as_u64().unwrap() < 1600, "every wave is within two screens");
}
