//! Extensions are stored as fields of the messages that they extend, so a schema holds them as such.

use std::sync::Arc;

use crate::{
    link::Extension,
    model::{Shape, Type},
};

pub fn add(mut extensions: Vec<Extension>, types: &mut [Type]) {
    extensions.sort_by_key(|extension| (extension.extendee.index(), extension.field.number));
    // protoc lets two files take one number.
    extensions.dedup_by_key(|extension| (extension.extendee, extension.field.number));
    for all in extensions.chunk_by(|a, b| a.extendee == b.extendee) {
        let ty = &mut types[all[0].extendee.index()];
        ty.edit_traits(|traits| {
            traits.extensions.extend(all.iter().map(|e| (e.field.number, e.scope.clone())))
        });
        if let Shape::Message(message) = &mut ty.shape {
            let fields = Arc::make_mut(&mut message.fields);
            fields.extend(all.iter().map(|extension| extension.field.clone()));
            fields.sort_by_key(|field| field.number);
        }
    }
}
