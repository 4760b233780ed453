//! The plugin's manifest for krew.

use serde_json::json;

use super::VERSION;
use super::plugin::Platform;

/// `archives` has each one's SHA-256. A JSON string is a YAML one too.
pub fn manifest(archives: &[(Platform, String)], url: &str, homepage: Option<&str>) -> String {
    let homepage = homepage.map(|page| format!("  homepage: {}\n", json!(page))).unwrap_or_default();
    let platforms = archives.iter().map(|(platform, sum)| {
        let (Platform { os, arch }, bin) = (platform, platform.plugin());
        let uri = json!(format!("{url}/{}", platform.archive()));
        format!(
            "    - selector:
        matchLabels:
          os: {os}
          arch: {arch}
      uri: {uri}
      sha256: \"{sum}\"
      bin: {bin}
"
        )
    });
    format!(
        "apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: tcaplus
spec:
  version: v{VERSION}
{homepage}  shortDescription: Check, plan and approve TcaplusDB schema changes
  description: |
    Compiles the .proto files that define TcaplusDB tables, tells whether a
    change can lose data, and shows and approves what the Tcaplus operators hold.
  caveats: |
    For completion, put kubectl_complete-tcaplus on your PATH. It is in the
    folder store/tcaplus/v{VERSION} of krew's root.
  platforms:
{}",
        String::from_iter(platforms)
    )
}
