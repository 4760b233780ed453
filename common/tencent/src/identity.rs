//! The identity that TKE gives a pod.

use std::{fs::File, io::Read, path::PathBuf};

use crate::{LoginError, location::is_region};

const REGION: &str = "TKE_REGION";
const TOKEN_FILE: &str = "TKE_WEB_IDENTITY_TOKEN_FILE";
const VARIABLES: [&str; 4] = [REGION, "TKE_PROVIDER_ID", "TKE_ROLE_ARN", TOKEN_FILE];
/// A ServiceAccount's token has about a thousand bytes; anything this long is another file.
const LONGEST_TOKEN: u64 = 64 << 10;

/// A CAM role, and the file with the token that proves the right to assume it.
#[derive(Clone, Debug)]
pub struct Identity {
    pub(crate) region: String,
    pub(crate) provider_id: String,
    pub(crate) role_arn: String,
    token_file: PathBuf,
}

impl Identity {
    /// Reads the four `TKE_*` variables through `variable`, and checks that the token file can be read.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, LoginError> {
        let value = |name| variable(name).unwrap_or_default().trim().to_owned();
        let missing: Vec<_> = VARIABLES.into_iter().filter(|name| value(name).is_empty()).collect();
        if !missing.is_empty() {
            let verb = if missing.len() == 1 { "is" } else { "are" };
            return Err(LoginError::Setup(format!("{} {verb} not set", missing.join(", "))));
        }
        let [region, provider_id, role_arn, token_file] = VARIABLES.map(value);
        if !is_region(&region) {
            let problem = format!("{REGION} is {region:?}, not a region such as \"ap-shanghai\"");
            return Err(LoginError::Setup(problem));
        }
        let identity = Self { region, provider_id, role_arn, token_file: token_file.into() };
        identity.token()?;
        Ok(identity)
    }

    /// The role, such as `qcs::cam::uin/100:roleName/tables`.
    pub fn role_arn(&self) -> &str {
        &self.role_arn
    }

    /// Never kept, because the kubelet replaces the file before its token expires.
    pub(crate) fn token(&self) -> Result<String, LoginError> {
        let unusable = |problem: &str| {
            LoginError::Setup(format!("{TOKEN_FILE} names {:?}, which {problem}", self.token_file))
        };
        let mut bytes = Vec::new();
        File::open(&self.token_file)
            .and_then(|file| file.take(LONGEST_TOKEN + 1).read_to_end(&mut bytes))
            .map_err(|error| unusable(&format!("cannot be read: {error}")))?;
        match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
            _ if bytes.len() as u64 > LONGEST_TOKEN => Err(unusable("is larger than 64 KiB")),
            [] => Err(unusable("is empty")),
            token if token.iter().all(u8::is_ascii_graphic) => {
                Ok(String::from_utf8_lossy(token).into_owned())
            }
            _ => Err(unusable("is not one token in ASCII")),
        }
    }
}
