//! Keeps what a schema does not hold, for the types that tables reach.

use std::{collections::HashMap, mem};

use crate::{
    link::Linked,
    model::{Schema, Shape, Table, Type, TypeId, Unrecorded},
};

pub fn take(tables: &[Table], linked: &mut Linked<'_>) -> Unrecorded {
    // An extended message has traits too: its extension ranges.
    if linked.traits.is_empty() {
        return Unrecorded::default();
    }
    let mut extensions: HashMap<TypeId, Vec<_>> = HashMap::new();
    for extension in &linked.extensions {
        extensions.entry(extension.extendee).or_default().push(&extension.field);
    }
    let mut is_reached = vec![false; linked.types.len()];
    let mut pending: Vec<_> = tables.iter().map(|table| table.record).collect();
    while let Some(id) = pending.pop() {
        if !mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(linked.types[id.index()].references());
            pending.extend(extensions.get(&id).into_iter().flatten().filter_map(|field| field.ty.target()));
        }
    }

    let extended = extensions.keys().any(|id| is_reached[id.index()]).then(|| {
        let copy = |(ty, &is_reached): (&Type, _)| if is_reached { ty.clone() } else { Type::default() };
        let mut types: Vec<_> = linked.types.iter().zip(&is_reached).map(copy).collect();
        for (id, fields) in extensions {
            if let Shape::Message(message) = &mut types[id.index()].shape {
                message.fields.extend(fields.into_iter().cloned());
                message.fields.sort_by_key(|field| field.number);
                // protoc lets two files take one number.
                message.fields.dedup_by_key(|field| field.number);
            }
        }
        Schema::new(tables.to_vec(), types)
    });
    let traits = mem::take(&mut linked.traits).into_iter().filter(|(id, _)| is_reached[id.index()]);
    let traits = traits.map(|(id, traits)| (linked.types[id.index()].name.clone(), traits)).collect();
    Unrecorded { extended, traits }
}
