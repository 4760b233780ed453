//! Keyless login. The tests move the client's clock, and not the simulator's.

use std::{fs, hash::BuildHasher, sync::mpsc};

use futures::future::join_all;
use serde_json::json;
use tcaplus_simulator::{EXCHANGE, Fate, PROVIDER_ID, ROLE_ARN, WEB_IDENTITY_TOKEN};
use tcaplus_tencent::{Identity, Login, LoginError};
use tempfile::NamedTempFile;

use super::*;

struct Pod {
    simulator: Simulator,
    tencent: Tencent,
    token: NamedTempFile,
    login: Login,
}

fn identity(token: &NamedTempFile, changed: &[(&str, &str)]) -> Result<Identity, LoginError> {
    let usual = [
        ("TKE_REGION", REGION),
        ("TKE_PROVIDER_ID", PROVIDER_ID),
        ("TKE_ROLE_ARN", ROLE_ARN),
        ("TKE_WEB_IDENTITY_TOKEN_FILE", token.path().to_str().unwrap()),
    ];
    Identity::from_variables(|name| Some(changed.iter().chain(&usual).find(|it| it.0 == name)?.1.to_owned()))
}

impl Pod {
    fn start() -> Self {
        let (simulator, token) = (Simulator::start(), NamedTempFile::new().unwrap());
        fs::write(&token, WEB_IDENTITY_TOKEN).unwrap();
        let tencent = client(settings(&simulator));
        let login = tencent.login(identity(&token, &[]).unwrap(), settings(&simulator).endpoint, "test");
        Self { simulator, tencent, token, login }
    }

    async fn group(&self) -> Result<Group, LoginError> {
        Ok(self.tencent.group(self.login.credentials().await?, location("1")))
    }

    /// The secret id that a call is made with now.
    async fn secret_id(&self) -> String {
        self.group().await.unwrap().list_live(usize::MAX).await.unwrap();
        self.simulator.calls().pop().unwrap().secret_id
    }

    fn exchanges(&self) -> usize {
        self.simulator.calls().iter().filter(|call| call.action == EXCHANGE).count()
    }

    fn fail_exchanges(&self, fate: Fate) {
        self.simulator
            .intercept(move |call| if call.action == EXCHANGE { fate.clone() } else { Fate::Serve });
    }
}

async fn pass_minutes(minutes: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_mins(minutes)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn many_callers_share_one_exchange_and_its_failure() {
    let pod = Pod::start();
    pod.simulator.set_web_identity_token("another");
    assert!(join_all((0..50).map(|_| pod.login.credentials())).await.iter().all(Result::is_err));
    assert_eq!(pod.exchanges(), 1);

    pod.simulator.set_web_identity_token(WEB_IDENTITY_TOKEN);
    pass_minutes(1).await;
    assert!(join_all((0..50).map(|_| pod.login.credentials())).await.iter().all(Result::is_ok));
    assert_eq!(pod.exchanges(), 2);
}

#[tokio::test]
async fn credentials_are_renewed_at_half_their_life_with_the_token_of_that_time() {
    let pod = Pod::start();
    let first = pod.secret_id().await;
    pod.simulator.set_web_identity_token("rotated");
    fs::write(&pod.token, "\u{feff}rotated\r\n").unwrap();
    pass_minutes(50).await;
    assert_eq!(pod.secret_id().await, first);

    pod.simulator.set_longest_session(Duration::from_mins(30));
    pass_minutes(11).await;
    let second = pod.secret_id().await;
    assert_ne!(second, first);
    pass_minutes(16).await;
    assert_ne!(pod.secret_id().await, second);
}

#[tokio::test]
async fn a_renewal_keeps_the_rate_limit_and_what_was_read() {
    let (pod, hasher) = (Pod::start(), std::hash::RandomState::new());
    let traits = |group: Group| (hasher.hash_one(group.account()), group.scope());
    let before = traits(pod.group().await.unwrap());
    pass_minutes(61).await;
    assert_eq!(traits(pod.group().await.unwrap()), before);
    assert_eq!(pod.exchanges(), 2);

    let namesake = traits(pod.tencent.group(Credentials::new(ROLE_ARN, "key", None).unwrap(), location("1")));
    assert!(namesake.0 != before.0 && namesake.1 != before.1);
}

#[tokio::test]
async fn an_outage_of_sts_is_ridden_out_until_the_credentials_near_their_end() {
    let pod = Pod::start();
    let first = pod.secret_id().await;
    pod.fail_exchanges(Fate::Status(503));
    pass_minutes(100).await;
    assert_eq!((pod.secret_id().await, pod.exchanges()), (first, 2));

    pass_minutes(10).await;
    let cause = format!("cannot assume the role {ROLE_ARN:?}: STS answered with HTTP status 503");
    assert_eq!(pod.group().await.unwrap_err(), LoginError::Unavailable(cause));
}

#[tokio::test]
async fn a_slow_renewal_holds_up_only_the_caller_that_makes_it() {
    let pod = Pod::start();
    pod.secret_id().await;
    pass_minutes(61).await;
    let (release, held) = mpsc::channel::<()>();
    pod.simulator.intercept(move |_| held.recv().map_or(Fate::Serve, |()| Fate::Serve));
    let other = async {
        pod.login.credentials().await.unwrap();
        drop(release);
    };
    tokio::join!(biased; pod.login.credentials(), other).0.unwrap();
    assert_eq!(pod.exchanges(), 2);
}

#[tokio::test]
async fn a_refused_renewal_ends_the_use_of_the_role_and_shows_no_token() {
    let pod = Pod::start();
    pod.secret_id().await;
    pod.simulator.set_web_identity_token("another");
    pass_minutes(61).await;
    let LoginError::Refused(cause) = pod.group().await.unwrap_err() else { panic!("expected a refusal") };
    assert!(cause.contains("WebIdentityTokenError: Token [redacted] with claims [redacted]"), "{cause}");
}

#[tokio::test]
async fn credentials_that_the_service_has_dropped_are_replaced_early() {
    let pod = Pod::start();
    let first = pod.secret_id().await;
    pod.simulator.end_sessions();
    assert!(
        pod.group()
            .await
            .unwrap()
            .list_live(usize::MAX)
            .await
            .unwrap_err()
            .to_string()
            .contains("TokenFailure")
    );
    pass_minutes(1).await;
    assert_ne!(pod.secret_id().await, first);
}

#[tokio::test]
async fn a_reply_that_cannot_be_used_is_named_and_not_quoted() {
    let key = |id| json!({ "TmpSecretId": id, "TmpSecretKey": "hunter2", "Token": "hunter2" });
    for (reply, cause) in [
        (json!({ "Credentials": key("id"), "ExpiredTime": 1 }), "expired by this machine's clock"),
        (json!({ "Credentials": key("a b"), "ExpiredTime": i64::MAX }), "cannot be used"),
        (json!({ "Credentials": "hunter2" }), "not in the documented form"),
    ] {
        let pod = Pod::start();
        pod.fail_exchanges(Fate::Reply(reply));
        let shown = pod.group().await.unwrap_err().to_string();
        assert!(shown.ends_with(cause) && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_wrong_variable_or_token_file_is_named() {
    let token = NamedTempFile::new().unwrap();
    let cause = |changed: &[_]| identity(&token, changed).unwrap_err().to_string();
    assert_eq!(cause(&[("TKE_ROLE_ARN", " ")]), "TKE_ROLE_ARN is not set");
    assert_eq!(cause(&[("TKE_REGION", ""), ("TKE_ROLE_ARN", "")]), "TKE_REGION, TKE_ROLE_ARN are not set");
    assert!(cause(&[("TKE_REGION", "上海")]).starts_with("TKE_REGION is \"上海\""));
    let absent = format!("{}-absent", token.path().display());
    assert!(cause(&[("TKE_WEB_IDENTITY_TOKEN_FILE", &absent)]).contains("-absent\", which cannot be read"));
    for (content, problem) in [
        ("\n".to_owned(), "is empty"),
        ("one\ntwo".to_owned(), "is not one token in ASCII"),
        ("a".repeat(70_000), "is larger than 64 KiB"),
    ] {
        fs::write(&token, content).unwrap();
        assert_eq!(
            cause(&[]),
            format!("TKE_WEB_IDENTITY_TOKEN_FILE names {:?}, which {problem}", token.path())
        );
    }
}

#[tokio::test]
async fn a_role_with_a_short_session_is_asked_for_less_and_renewed_sooner() {
    let pod = Pod::start();
    pod.simulator.intercept(|call| match call.body["DurationSeconds"].as_u64() {
        Some(2001..) => Fate::Fail("InvalidParameter.OverTimeError"),
        _ => Fate::Serve,
    });
    let first = pod.secret_id().await;
    pass_minutes(14).await;
    assert_eq!(pod.secret_id().await, first);
    pass_minutes(2).await;
    assert_ne!(pod.secret_id().await, first);
}
