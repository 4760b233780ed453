//! Which proxy a URL is reached through, by kubectl's rules.

use std::net::IpAddr;

use http::Uri;

use super::Error;
use crate::proxy::Proxy;
pub(crate) use crate::proxy::shown;

/// `named` is a cluster's `proxy-url`, to which `NO_PROXY` does not apply.
pub(crate) fn choose(url: &Uri, named: Option<&str>) -> Result<Option<Uri>, Error> {
    let chosen = match named {
        Some(proxy) => Proxy::parse("proxy-url", proxy).map(Some),
        None if is_loopback(url) => Ok(None),
        None => Proxy::from_env(url),
    };
    Ok(chosen.map_err(|error| Error::Invalid(error.to_string()))?.map(|proxy| proxy.url().clone()))
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_known_by_name_and_by_address() {
        let urls = ["https://localhost", "https://127.0.0.1:6443", "https://[::1]", "https://10.1.2.3"];
        assert_eq!(urls.map(|url| is_loopback(&url.parse().unwrap())), [true, true, true, false]);
    }
}
