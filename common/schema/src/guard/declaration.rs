//! A field as a `.proto` file declares it.

use crate::model::{Field, FieldType, Label, Schema};

/// Such as `repeated game.Item bag = 4;`. Added to its message, it gives the same field.
pub fn of(field: &Field, schema: &Schema) -> String {
    let ty = match field.ty {
        FieldType::Scalar(scalar) => scalar.name(),
        FieldType::Message(id) | FieldType::Group(id) | FieldType::Enum(id) => &schema.ty(id).name,
        FieldType::Unknown => "unknown",
    };
    let label = match field.label {
        Label::Singular | Label::Map(_) => "",
        Label::Optional => "optional ",
        Label::Required => "required ",
        Label::Repeated => "repeated ",
    };
    let (name, number, details) = (&field.name, field.number, field.details());
    let options = [
        details.default.as_deref().map(|value| format!("default = {}", default(value, field.ty))),
        details.packed.map(|packed| format!("packed = {packed}")),
        details.size.map(|size| format!("(tcaplusservice.tcaplus_size) = {size}")),
        details.encrypted.then(|| "(tcaplusservice.tcaplus_crypto) = true".to_owned()),
    ];
    let options = Vec::from_iter(options.into_iter().flatten()).join(", ");
    let options = if options.is_empty() { options } else { format!(" [{options}]") };
    match (field.label, field.ty) {
        (Label::Map(key), _) => format!("map<{}, {ty}> {name} = {number}{options};", key.name()),
        (_, FieldType::Group(_)) => {
            format!("{label}group {} = {number}{options} {{ ... }}", ty.rsplit('.').next().unwrap_or(ty))
        }
        _ => format!("{label}{ty} {name} = {number}{options};"),
    }
}

fn default(value: &str, ty: FieldType) -> String {
    match ty {
        FieldType::Scalar(scalar) if scalar.is_text() => format!("\"{value}\""),
        _ => value.to_owned(),
    }
}
