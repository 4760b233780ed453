//! The `oidc` auth-provider: an ID token, and a refresh token that gets the next.

use std::{fs, path::Path, time::Duration};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::{Request, Uri, header, request::Builder};
use jiff::Timestamp;
use kube::{Client, Config};
use serde_json::Value;

use super::{Credential, Fetched};
use crate::kubeconfig::{
    Error,
    files::{self, Entry, Merged},
    proxy, tls,
};

/// A token is given up this long before it expires, as in kubectl.
const MARGIN: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Provider {
    /// The user's name and file, with the provider's `config` as its fields.
    settings: Entry,
    /// That `config` as the file last had it.
    stored: Value,
}

impl Provider {
    pub fn new(user: &Entry) -> Self {
        let config = user.fields["auth-provider"]["config"].as_object().cloned().unwrap_or_default();
        Self { settings: Entry { fields: config.clone().into(), ..user.clone() }, stored: config.into() }
    }

    pub async fn token(&mut self) -> Result<Fetched, Error> {
        // kubectl may have refreshed the login since, and so spent our refresh token.
        let user =
            Merged::read(Some(&self.settings.file)).and_then(|file| file.find("user", &self.settings.name));
        if let Some(newer) = user.ok().map(|user| Self::new(&user)).filter(|it| it.stored != self.stored) {
            *self = newer;
        }
        if self.good_until().is_none_or(|end| end <= Timestamp::now()) {
            let refreshed = tokio::time::timeout(PATIENCE, self.refresh()).await;
            refreshed.unwrap_or_else(|_| Err("the issuer did not answer".into())).map_err(|problem| {
                let user = &self.settings.name;
                Error::Login(format!(
                    "cannot refresh the oidc token of the user {user:?}: {problem}; log in again"
                ))
            })?;
        }
        let token = self.settings.text("id-token").unwrap_or_default();
        Ok((Credential::bearer(token, "the oidc provider")?, self.good_until()))
    }

    fn good_until(&self) -> Option<Timestamp> {
        let claims = self.settings.text("id-token")?.split('.').nth(1)?.trim_end_matches('=');
        let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
        Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()?.checked_sub(MARGIN).ok()
    }

    async fn refresh(&mut self) -> Result<(), String> {
        let required = |field| self.settings.text(field).ok_or(format!("it has no {field}"));
        let grant = [("grant_type", "refresh_token"), ("refresh_token", required("refresh-token")?)];
        let (id, secret) = (required("client-id")?, self.settings.text("client-secret"));
        let issuer = required("idp-issuer-url")?.trim_end_matches('/');
        let discovery = format!("{issuer}/.well-known/openid-configuration");
        let discovered = self.call(&discovery, Request::builder(), String::new()).await?;
        let endpoint = discovered["token_endpoint"].as_str().ok_or("the issuer names no token_endpoint")?;

        // Issuers want the client either in a header or in the form, and do not say which.
        let post = || Request::post("/").header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let form = |pairs: &[(&str, &str)]| {
            form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
        };
        let escaped = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        let basic =
            BASE64_STANDARD.encode(format!("{}:{}", escaped(id), escaped(secret.unwrap_or_default())));
        let in_header = post().header(header::AUTHORIZATION, format!("Basic {basic}"));
        let tokens = match self.call(endpoint, in_header, form(&grant)).await {
            Ok(tokens) => tokens,
            Err(_) => {
                let mut pairs = [&grant[..], &[("client_id", id)]].concat();
                pairs.extend(secret.map(|secret| ("client_secret", secret)));
                self.call(endpoint, post(), form(&pairs)).await?
            }
        };

        self.settings.set("id-token", tokens["id_token"].as_str().ok_or("the issuer sent no id_token")?);
        if let Some(rotated) = tokens["refresh_token"].as_str().filter(|token| !token.is_empty()) {
            self.settings.set("refresh-token", rotated);
        }
        match save(&self.settings) {
            Ok(()) => self.stored = self.settings.fields.clone(),
            Err(error) => tracing::warn!(error, "cannot save the refreshed oidc token in the kubeconfig"),
        }
        Ok(())
    }

    async fn call(&self, url: &str, request: Builder, body: String) -> Result<Value, String> {
        let not_a_url = || format!("{} is not a URL", proxy::shown(url));
        let url: Uri = url.parse().map_err(|_| not_a_url())?;
        let (scheme, host) = url.scheme().zip(url.authority()).ok_or_else(not_a_url)?;
        let mut config = Config::new(format!("{scheme}://{host}").parse().map_err(|_| not_a_url())?);
        let authority = tls::pem(&self.settings, "idp-certificate-authority").map_err(|it| it.to_string())?;
        config.root_cert =
            authority.as_deref().map(tls::certificates).transpose().map_err(|it| it.to_string())?;
        config.proxy_url = proxy::choose(&url, None).map_err(|it| it.to_string())?;
        let client = Client::try_from(config).map_err(|error| tls::explain_setup(&error))?;

        let request = request.uri(url.path_and_query().map_or("/", |path| path.as_str()));
        let request = request.body(body.into_bytes().into()).map_err(|_| not_a_url())?;
        let unanswered = |error: kube::Error| format!("{}: {}", host.host(), tls::explain_handshake(&error));
        let (head, body) = client.send(request).await.map_err(unanswered)?.into_parts();
        let reply: Value =
            serde_json::from_slice(&body.collect_bytes().await.map_err(unanswered)?).unwrap_or_default();
        match reply["error"].as_str() {
            None if head.status.is_success() => Ok(reply),
            None => Err(format!("the issuer answered {}", head.status)),
            Some(code) => Err(format!("the issuer answered {code:.64?}")),
        }
    }
}

/// Many issuers take a refresh token only once, so kubectl would be logged out if the new one were not saved.
fn save(settings: &Entry) -> Result<(), String> {
    // kubectl's own lock.
    let lock = settings.file.with_added_extension("lock");
    fs::File::create_new(&lock).map_err(|error| format!("{}: {error}", lock.display()))?;
    let saved = rewrite(&settings.file, settings);
    fs::remove_file(lock).ok();
    saved
}

fn rewrite(file: &Path, settings: &Entry) -> Result<(), String> {
    let mut documents = files::parse(&fs::read(file).map_err(|error| error.to_string())?)?;
    let mut users = documents.iter_mut().filter_map(|it| it.get_mut("users")?.as_array_mut()).flatten();
    let user = users.find(|user| user["name"] == settings.name.as_str());
    let config = user.and_then(|user| user.pointer_mut("/user/auth-provider/config")?.as_object_mut());
    let config = config.ok_or("the user is no longer in it")?;
    for field in ["id-token", "refresh-token"] {
        config.insert(field.into(), settings.fields[field].clone());
    }
    let texts: Result<Vec<_>, _> = documents.iter().map(serde_saphyr::to_string).collect();
    // In place, as kubectl does, which keeps its mode and any link to it.
    fs::write(file, texts.map_err(|error| error.to_string())?.join("---\n"))
        .map_err(|error| error.to_string())
}
