//! The files that a request brings or names.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;

use super::{Refusal, missing};
use crate::{cloud::Cloud, schema::Schema};

const LARGEST_FILE: usize = 2 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct IdlFile {
    file_name: String,
    file_type: String,
    file_ext_type: String,
    file_size: usize,
    pub(super) file_id: Option<i64>,
    file_content: Option<String>,
}

impl IdlFile {
    /// The text of a new file, which comes query-escaped and perhaps in base64 as well.
    fn text(&self) -> Result<String, Refusal> {
        let content = self.file_content.as_ref().ok_or_else(|| missing("FileContent"))?;
        let escaped = STANDARD.decode(content).unwrap_or_else(|_| content.clone().into_bytes());
        let text: String = form_urlencoded::parse(&escaped).map(|(text, _)| text).collect();
        if (self.file_type.as_str(), self.file_ext_type.as_str()) != ("PROTO", "proto") {
            Err(Refusal::invalid("The simulator takes only PROTO files with the extension proto."))
        } else if text.len() != self.file_size {
            Err(Refusal::invalid(format!("FileSize is not the length of {}.", self.file_name)))
        } else if text.len() > LARGEST_FILE {
            Err(Refusal::invalid(format!("{} is larger than 2 MB.", self.file_name)))
        } else {
            Ok(text)
        }
    }

    /// The id of the stored file that this describes.
    pub(super) fn stored(&self, cloud: &Cloud) -> Result<i64, Refusal> {
        let id = self.file_id.ok_or_else(|| missing("FileId"))?;
        match cloud.files.get(&id) {
            Some(file) if file.name == self.file_name && file.text.len() == self.file_size => Ok(id),
            Some(_) => Err(Refusal::invalid(format!("File {id} has another name or size."))),
            None => Err(Refusal::new("ResourceNotFound", format!("File {id} does not exist."))),
        }
    }
}

/// Stores the new files, and compiles them with the existing ones. They stay stored even if that fails.
pub(super) fn upload(
    cloud: &mut Cloud,
    new: &[IdlFile],
    existing: &[IdlFile],
) -> Result<(Vec<i64>, Arc<Schema>), Refusal> {
    if new.is_empty() && existing.is_empty() {
        return Err(missing("file"));
    }
    let mut ids = existing.iter().map(|file| file.stored(cloud)).collect::<Result<Vec<_>, _>>()?;
    let texts = new.iter().map(IdlFile::text).collect::<Result<Vec<_>, _>>()?;
    ids.extend(new.iter().zip(texts).map(|(file, text)| cloud.store(&file.file_name, &text)));
    let schema = cloud.compile(&ids).map_err(Refusal::failed)?;
    Ok((ids, schema))
}
