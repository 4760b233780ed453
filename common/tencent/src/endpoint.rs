//! Where requests go.

use std::{fmt, str::FromStr};

use http::{Uri, uri::Scheme};
use tcaplus_net::proxy::{InvalidProxy, Proxy};

/// The API's address: a scheme, a host and perhaps a port. The default is the public endpoint.
///
/// It is reached directly, unless it is given a proxy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    uri: Uri,
    proxy: Option<Box<Proxy>>,
}

/// Why a string is not an [`Endpoint`]. It never repeats the string, which could hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    /// Not an `http` or `https` URL.
    #[error("expected a URL such as https://tcaplusdb.intl.tencentcloudapi.com")]
    NotHttp,
    /// The URL holds more than an address.
    #[error("an endpoint is a scheme, a host and a port: remove the user name, path, query or fragment")]
    NotBare,
    /// The port is not a number that fits.
    #[error("the port must be a number from 0 to 65535")]
    Port,
}

impl Endpoint {
    /// Reached through `HTTPS_PROXY`, or `HTTP_PROXY` if it is plain HTTP, unless `NO_PROXY` covers it.
    pub fn with_proxy_from_env(self) -> Result<Self, InvalidProxy> {
        Ok(Self { proxy: Proxy::from_env(&self.uri)?.map(Box::new), ..self })
    }

    /// Reached through this proxy, and never in another way.
    pub fn with_proxy(self, proxy: Proxy) -> Self {
        Self { proxy: Some(proxy.into()), ..self }
    }

    /// The proxy that it is reached through.
    pub fn proxy(&self) -> Option<&Proxy> {
        self.proxy.as_deref()
    }

    pub(crate) fn uri(&self) -> &Uri {
        &self.uri
    }

    /// The `Host` header, which is also signed.
    pub(crate) fn host(&self) -> &str {
        self.uri.authority().map_or("", |authority| authority.as_str())
    }

    pub(crate) fn is_https(&self) -> bool {
        self.uri.scheme() == Some(&Scheme::HTTPS)
    }
}

impl Default for Endpoint {
    fn default() -> Self {
        Self { uri: Uri::from_static("https://tcaplusdb.tencentcloudapi.com"), proxy: None }
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        // The host is signed, and the service lowers its case before checking.
        let uri: Uri = text.to_ascii_lowercase().parse().map_err(|_| EndpointError::NotHttp)?;
        let (Some("http" | "https"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(EndpointError::NotHttp);
        };
        if authority.host().is_empty() {
            return Err(EndpointError::NotHttp);
        }
        if text.contains(['@', '?', '#']) || uri.path() != "/" {
            return Err(EndpointError::NotBare);
        }
        if authority.port().is_none() && authority.as_str() != authority.host() {
            return Err(EndpointError::Port);
        }
        Ok(Self { uri, proxy: None })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.is_https() { "https" } else { "http" }, self.host())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, EndpointError> {
        text.parse().map(|endpoint: Endpoint| endpoint.to_string())
    }

    #[test]
    fn an_address_prints_in_one_form() {
        assert_eq!(parse("http://127.0.0.1:8080/").unwrap(), "http://127.0.0.1:8080");
        assert_eq!(parse("HTTPS://Example.Test").unwrap(), "https://example.test");
        assert_eq!(parse("http://[::1]:80").unwrap(), "http://[::1]:80");
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "example.test", "ftp://example.test", "http://", "http://:80", "http://a b"] {
            assert_eq!(parse(text), Err(EndpointError::NotHttp), "{text}");
        }
        for text in ["http://u:p@a.test", "http://a.test/v1", "http://a.test?x", "http://a.test/#x"] {
            assert_eq!(parse(text), Err(EndpointError::NotBare), "{text}");
        }
        assert_eq!(parse("http://a.test:99999"), Err(EndpointError::Port));
    }
}
