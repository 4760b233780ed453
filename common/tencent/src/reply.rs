//! Turns a reply's bytes into a value or an error, and makes the service's prose fit to show.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Error;

const UNEXPECTED: Error = Error::Malformed("is not in the documented form");
const LONGEST_TEXT: usize = 400;
/// A UUID has this many hex digits, and a signature more.
const ID_DIGITS: usize = 32;
/// The service's own message holds the current time.
const EXPIRED: &str = "the clock of this machine is more than 5 minutes off";

/// Decodes the `Response` member. `T` sees no nulls, and no `Error` member that reports success.
/// `secrets` are hidden in its prose, in this order.
pub(crate) fn decode<T: DeserializeOwned>(
    action: &'static str,
    body: &[u8],
    secrets: Vec<&str>,
) -> Result<T, Error> {
    let mut envelope: Value = serde_json::from_slice(body).map_err(|_| Error::Malformed("is not JSON"))?;
    let mut response = envelope.get_mut("Response").filter(|it| it.is_object()).ok_or(UNEXPECTED)?.take();
    let request_id = response["RequestId"].as_str().unwrap_or_default().to_owned();
    Scrubber { secrets, request_id: &request_id }.clean(&mut response);

    // Tencent's support asks for the request id, and this is the only place that keeps it.
    tracing::debug!(action, ?request_id, "the TcaplusDB API replied");
    match response.get_mut("Error").map(Value::take) {
        Some(fault) => {
            Err(Error::Service { action, fault: serde_json::from_value(fault).map_err(|_| UNEXPECTED)? })
        }
        None => serde_json::from_value(response).map_err(|_| UNEXPECTED),
    }
}

struct Scrubber<'a> {
    secrets: Vec<&'a str>,
    request_id: &'a str,
}

impl Scrubber<'_> {
    fn clean(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(members) => {
                if members.get("Code").is_some_and(|code| code == "AuthFailure.SignatureExpire") {
                    members.insert("Message".to_owned(), EXPIRED.into());
                }
                members.retain(|name, member| {
                    match (name.as_str(), &mut *member) {
                        ("Code" | "Message" | "Content" | "Status", Value::String(text)) => {
                            *text = self.scrub(text);
                        }
                        (_, member) => self.clean(member),
                    }
                    !(member.is_null() || (name == "Error" && is_blank(member)))
                });
            }
            _ => {}
        }
    }

    fn scrub(&self, text: &str) -> String {
        let text =
            self.secrets.iter().fold(text.to_owned(), |text, secret| hide(&text, secret, "[redacted]"));
        let text = hide_ids(&hide(&text, self.request_id, "[id]"));
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut line = words.collect::<Vec<_>>().join(" ");
        if line.len() > LONGEST_TEXT {
            line.truncate(line.floor_char_boundary(LONGEST_TEXT));
            line.push_str("...");
        }
        line
    }
}

/// Newer replies spell success as an error with an empty code and message.
fn is_blank(error: &Value) -> bool {
    error.as_object().is_some_and(|members| members.values().all(|member| member == ""))
}

/// Replaces `value`. One so short that it occurs by chance, as `id` does in `Invalid`, must be a whole word.
fn hide(text: &str, value: &str, with: &str) -> String {
    if value.is_empty() {
        return text.to_owned();
    }
    let mut hidden = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        let in_word =
            text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        if value.len() >= 8 || !in_word {
            hidden.extend([&text[copied..start], with]);
            copied = end;
        }
    }
    hidden + &text[copied..]
}

/// Replaces ids other than the reply's own: those of the service's inner calls, and signatures.
fn hide_ids(text: &str) -> String {
    let in_id = |c: char| c.is_ascii_hexdigit() || c == '-';
    let parts = text.split_inclusive(|c| !in_id(c)).flat_map(|part| {
        let run = part.trim_end_matches(|c| !in_id(c));
        let is_id = run.bytes().filter(u8::is_ascii_hexdigit).count() >= ID_DIGITS;
        [if is_id { "[id]" } else { run }, &part[run.len()..]]
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Credentials;

    fn read(response: Value) -> Result<Value, Error> {
        let credentials = Credentials::new("id", "the-secret-key", Some("the-secret-key-token")).unwrap();
        decode("Act", json!({ "Response": response }).to_string().as_bytes(), credentials.secrets())
    }

    fn shown(code: &str, message: &str) -> String {
        let response = json!({ "RequestId": "req-12345", "Error": { "Code": code, "Message": message } });
        read(response).unwrap_err().to_string()
    }

    #[test]
    fn nulls_and_blank_errors_vanish() {
        let items = json!([{ "Error": null, "Memo": " a\n" }, { "Error": { "Code": "", "Message": null } }]);
        let cleaned = read(json!({ "Items": items, "More": null, "Error": { "Code": "", "Message": "" } }));
        assert_eq!(cleaned.unwrap(), json!({ "Items": [{ "Memo": " a\n" }, {}] }));
    }

    #[test]
    fn credentials_are_hidden_even_when_echoed() {
        assert_eq!(
            shown("InvalidParameter", "`id`, xthe-secret-keyx, the-secret-key-token"),
            "Act failed: InvalidParameter: `[redacted]`, x[redacted]x, [redacted]"
        );
    }

    #[test]
    fn what_differs_between_tries_is_hidden() {
        assert_eq!(
            shown("E", "in req-12345, via 72fc70ce-2396-4b8e-ac54-9bce72058da1: table face-1"),
            "Act failed: E: in [id], via [id]: table face-1"
        );
        assert!(shown("AuthFailure.SignatureExpire", "now is 1700000000").ends_with(EXPIRED));
    }

    #[test]
    fn text_is_one_bounded_line() {
        assert_eq!(shown("", "a\r\n\u{1b}[2Jb\u{2028}c"), "Act failed: a [2Jb c");
        assert_eq!(shown("", &"表".repeat(500)), format!("Act failed: {}...", "表".repeat(133)));
    }

    #[test]
    fn other_shapes_are_errors() {
        assert_eq!(read(json!([])), Err(UNEXPECTED));
        assert_eq!(read(json!({ "Error": "no" })), Err(UNEXPECTED));
    }
}
