//! From bytes to documents.

use super::{
    error::{Error, MAX_BYTES},
    json,
    tree::{Builder, Node},
    yaml,
};

/// JSON values for as long as there are any, and then YAML documents.
pub fn each(bytes: &[u8], each: &mut dyn FnMut(Node<'_>) -> Result<(), Error>) -> Result<(), Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Error::Encoding);
    }

    let mut builder = Builder::default();
    let mut stream = json::Stream { rest: &text, line: 1 };
    while stream.build(&mut builder).is_some() {
        builder.root().map_or(Ok(()), &mut *each)?;
    }
    for (document, line) in yaml::split(stream.rest, stream.line) {
        yaml::build(document, line, &mut builder)?;
        builder.root().map_or(Ok(()), &mut *each)?;
    }
    Ok(())
}
