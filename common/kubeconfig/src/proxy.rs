//! Which proxy a URL is reached through, by Go's rules.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

use crate::Error;

/// `named` is a cluster's `proxy-url`, to which `NO_PROXY` does not apply.
pub(crate) fn choose(url: &Uri, named: Option<&str>) -> Result<Option<Uri>, Error> {
    match named {
        Some(proxy) => parse("proxy-url", proxy).map(Some),
        None => from_variables(url, |name| std::env::var(name).ok()),
    }
}

/// A URL with its user and password hidden. It need not be a valid one.
pub(crate) fn shown(url: &str) -> String {
    let start = url.find("://").filter(|&end| !url[..end].contains([':', '@'])).map_or(0, |end| end + 3);
    let hidden = url.rfind('@').map(|at| format!("{}***{}", &url[..start], &url[at..]));
    format!("{:?}", hidden.as_deref().unwrap_or(url))
}

fn from_variables(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Uri>, Error> {
    let either_case = |name: &str| {
        [name.to_owned(), name.to_lowercase()].iter().filter_map(|it| variable(it)).find(|it| !it.is_empty())
    };
    let name = if url.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" };
    let proxy = either_case(name).filter(|_| !is_exempt(url, &either_case("NO_PROXY").unwrap_or_default()));
    proxy.map(|proxy| parse(name, &proxy)).transpose()
}

fn is_exempt(url: &Uri, no_proxy: &str) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
        return true;
    }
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

fn parse(name: &str, text: &str) -> Result<Uri, Error> {
    let text = text.trim();
    let invalid = |problem| Error::Invalid(format!("{name} is {}, which {problem}", shown(text)));
    let url = if text.contains("://") { text.parse() } else { format!("http://{text}").parse::<Uri>() };
    // A `/` in a password ends the host early, and a port that is no number is dropped in silence.
    let is_whole = |url: &Uri| {
        let host_and_port = url.authority().and_then(|it| it.as_str().rsplit('@').next());
        url.path() == "/" && url.query().is_none() && (url.port().is_some() || host_and_port == url.host())
    };
    let url = url.ok().filter(is_whole).ok_or_else(|| invalid("is not a URL such as http://proxy:3128"))?;
    match url.scheme_str() {
        Some("socks5" | "socks5h") if text.contains('@') => {
            Err(invalid("needs a SOCKS5 login; that is not supported"))
        }
        Some("http" | "https" | "socks5" | "socks5h") => Ok(url),
        _ => Err(invalid("is not an http, https or socks5 proxy")),
    }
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
        Ok(chosen.map(|url| url.to_string()))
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
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost", "", true),
            ("http://api.example.com", "", true),
        ] {
            let expected = (!direct).then(|| "http://proxy:3128/".to_owned());
            assert_eq!(proxy(url, "proxy:3128", no_proxy), Ok(expected), "{url} with {no_proxy}");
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
            "socks5://me:hunter2@proxy:1080",
        ] {
            let message = proxy("https://api.example.com", wrong, "").unwrap_err();
            assert!(message.starts_with("HTTPS_PROXY is") && !message.contains("hunter2"), "{message}");
        }
    }
}
