//! The TC3-HMAC-SHA256 request signature.

use jiff::Timestamp;
use ring::{digest, hmac};

use crate::Credentials;

pub(crate) const CONTENT_TYPE: &str = "application/json";
const SERVICE: &str = "tcaplusdb";
const SIGNED_HEADERS: &str = "content-type;host";

/// The `Authorization` header for posting `body` to `host` at `now`.
pub(crate) fn authorization(credentials: &Credentials, host: &str, body: &[u8], now: Timestamp) -> String {
    let headers = format!("content-type:{CONTENT_TYPE}\nhost:{host}\n");
    let canonical = format!("POST\n/\n\n{headers}\n{SIGNED_HEADERS}\n{}", sha256(body));
    let date = now.strftime("%Y-%m-%d").to_string();
    let scope = format!("{date}/{SERVICE}/tc3_request");
    let to_sign = format!("TC3-HMAC-SHA256\n{}\n{scope}\n{}", now.as_second(), sha256(canonical.as_bytes()));

    let secret = format!("TC3{}", credentials.key).into_bytes();
    let signature = [&date, SERVICE, "tc3_request", &to_sign].iter().fold(secret, |key, message| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), message.as_bytes()).as_ref().to_vec()
    });
    let (id, signature) = (&credentials.id, hex::encode(signature));
    format!("TC3-HMAC-SHA256 Credential={id}/{scope}, SignedHeaders={SIGNED_HEADERS}, Signature={signature}")
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values come from the vendor's Python SDK.
    fn check(second: i64, body: &str, date: &str, signature: &str) {
        let credentials = Credentials::new("example-secret-id", "example-secret-key", None).unwrap();
        let now = Timestamp::from_second(second).unwrap();
        assert_eq!(
            authorization(&credentials, "tcaplusdb.tencentcloudapi.com", body.as_bytes(), now),
            format!(
                "TC3-HMAC-SHA256 Credential=example-secret-id/{date}/tcaplusdb/tc3_request, \
                 SignedHeaders=content-type;host, Signature={signature}"
            )
        );
    }

    #[test]
    fn signs_as_the_vendor_does() {
        check(
            1_700_000_000,
            r#"{"ClusterId": "1234567890", "TableGroupIds": ["1"], "Offset": 0, "Limit": 20}"#,
            "2023-11-14",
            "2a0e10a7729c624851784e46e4767ad85df6c2ec8955437ecf106a0206acd0e6",
        );
    }

    #[test]
    fn the_date_is_the_day_in_utc() {
        let signature = "a447a6f19f1383de52ec8d068861cbff8dfae82ae0efa198817b615cc6453495";
        check(1_704_067_199, "{}", "2023-12-31", signature);
    }
}
