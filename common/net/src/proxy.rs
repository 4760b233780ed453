//! Which proxy a URL is reached through, so that the variables mean the same for every connection.
//!
//! hyper-util reads them too, but goes direct in silence if it cannot parse one.

use std::fmt;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

/// An `http`, `https` or `socks5` proxy. It prints without its user and password.
#[derive(Clone, PartialEq, Eq)]
pub struct Proxy {
    url: Uri,
    setting: &'static str,
}

/// A setting that names no usable proxy. The text holds no password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidProxy(String);

impl Proxy {
    /// The one in `HTTPS_PROXY`, or in `HTTP_PROXY` for an `http` URL, unless `NO_PROXY` covers the URL.
    pub fn from_env(url: &Uri) -> Result<Option<Self>, InvalidProxy> {
        from_variables(url, |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// Reads the value of a setting, which messages then name.
    pub fn parse(setting: &'static str, text: &str) -> Result<Self, InvalidProxy> {
        let text = text.trim();
        let invalid = |problem| InvalidProxy(format!("{setting} is {}, which {problem}", shown(text)));
        // The last `@` ends the login, but hyper-util takes the first.
        let escaped = text.replacen('@', "%40", text.matches('@').count().saturating_sub(1));
        let url = if text.contains("://") { escaped } else { format!("http://{escaped}") }.parse::<Uri>();
        // A `/` or `#` in a password ends the host early, and a port that is no number is dropped in silence.
        let is_whole = |url: &Uri| {
            let host_and_port = url.authority().and_then(|it| it.as_str().rsplit('@').next());
            let has_address = url.host() != Some("") && (url.port().is_some() || host_and_port == url.host());
            has_address && url.path() == "/" && !text.contains(['?', '#'])
        };
        let url =
            url.ok().filter(is_whole).ok_or_else(|| invalid("is not a URL such as http://proxy:3128"))?;
        match url.scheme_str() {
            Some("socks5" | "socks5h") if text.contains('@') => {
                Err(invalid("needs a SOCKS5 login; that is not supported"))
            }
            Some("http" | "https" | "socks5" | "socks5h") => Ok(Self { url, setting }),
            _ => Err(invalid("is not an http, https or socks5 proxy")),
        }
    }

    /// Its URL, with the user and password.
    pub fn url(&self) -> &Uri {
        &self.url
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", shown(self.url.to_string().trim_end_matches('/')), self.setting)
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A URL with its user and password hidden. It need not be a valid one.
pub fn shown(url: &str) -> String {
    let start = url.find("://").filter(|&end| !url[..end].contains([':', '@'])).map_or(0, |end| end + 3);
    let (scheme, rest) = url.split_at(start);
    let (login, address) = rest.rsplit_once('@').map_or(("", rest), |(_, address)| ("***@", address));
    // What stands in the port's place may be a password, as in `host:port:user:password`.
    let host_end = address.find(']').filter(|_| address.starts_with('[')).unwrap_or(0);
    let is_port = |text: &str| text.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok());
    let address = match address[host_end..].split_once(':') {
        Some((_, port)) if !is_port(port) => format!("{}***", &address[..address.len() - port.len()]),
        _ => address.into(),
    };
    format!("{:?}", format!("{scheme}{login}{address}"))
}

fn from_variables(
    url: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, InvalidProxy> {
    let either_case = |name: &str| {
        [name.to_owned(), name.to_lowercase()].iter().filter_map(|it| variable(it)).find(|it| !it.is_empty())
    };
    let name = if url.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    let proxy = either_case(name).filter(|_| !is_exempt(url, &either_case("NO_PROXY").unwrap_or_default()));
    proxy.map(|proxy| Proxy::parse(name, &proxy)).transpose()
}

fn is_exempt(url: &Uri, no_proxy: &str) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    // hyper-util knows no ports and no `*.`, and its `*` covers only names.
    let port =
        format!(":{}", url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 }));
    let entries = no_proxy.split(',').map(str::trim).map(|entry| match entry.strip_suffix(&port) {
        _ if entry == "*" => host,
        without_port => without_port.unwrap_or(entry).trim_start_matches('*').trim_matches(['[', ']']),
    });
    let matcher = Matcher::builder().all("http://proxy").no(Vec::from_iter(entries).join(",")).build();
    matcher.intercept(url).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, https_proxy: &str, no_proxy: &str) -> Result<Option<String>, String> {
        let variable = |name: &str| match name {
            "https_proxy" => Some(https_proxy.into()),
            "NO_PROXY" => Some(no_proxy.into()),
            _ => None,
        };
        let chosen = from_variables(&url.parse().unwrap(), variable).map_err(|error| error.to_string())?;
        Ok(chosen.map(|proxy| proxy.url().to_string()))
    }

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (url, no_proxy, direct) in [
            ("https://api.example.com:6443", "", false),
            ("https://api.example.com:6443", "a.org, example.com,", true),
            ("https://api.example.com:6443", "*.example.com", true),
            ("https://api.example.com:6443", "api.example.com:6443", true),
            ("https://api.example.com:6443", "api.example.com:443,ample.com", false),
            ("https://10.1.2.3", "10.0.0.0/8", true),
            ("https://10.1.2.3", "*", true),
            ("https://[fd00::1]", "[fd00::1]:443", true),
            ("https://127.0.0.1:6443", "", false),
            ("http://api.example.com", "", true),
        ] {
            let expected = (!direct).then(|| "http://proxy:3128/".to_owned());
            assert_eq!(proxy(url, "proxy:3128", no_proxy), Ok(expected), "{url} with {no_proxy}");
        }
    }

    #[test]
    fn a_password_may_hold_an_at_sign_and_is_never_printed() {
        let proxy = Proxy::parse("HTTPS_PROXY", " me:hunter@2@proxy:3128\n").unwrap();
        assert_eq!(proxy.url(), "http://me:hunter%402@proxy:3128/");
        assert_eq!(format!("{proxy:?}"), r#""http://***@proxy:3128" in HTTPS_PROXY"#);
    }

    #[test]
    fn an_address_without_a_login_is_shown_whole() {
        for url in ["proxy", "http://proxy:3128/", "https://[fd00::1]:6443/a:b", "http://[fd00::1]"] {
            assert_eq!(shown(url), format!("{url:?}"));
        }
    }

    #[test]
    fn a_wrong_proxy_is_named_without_its_password() {
        for wrong in [
            "ftp://me:hunter2@proxy",
            "http://me:hunter2@pro xy",
            "http://me:hunter2/x@proxy:3128",
            "http://me:hunter2@proxy:port",
            "me:hunter2://@",
            "http://me:1#hunter2@proxy",
            "http://me:hunter2@:3128",
            "socks5://me:hunter2@proxy:1080",
            "proxy:3128:me:hunter2",
            "http://proxy:3128@me:hunter2",
            "http://me:hunter2%40proxy:3128",
            "http://me:hunter2",
        ] {
            let message = proxy("https://api.example.com", wrong, "").unwrap_err();
            assert!(message.starts_with("HTTPS_PROXY is") && !message.contains("hunter2"), "{message}");
        }
    }
}
