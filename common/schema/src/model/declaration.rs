//! A field as a `.proto` file declares it.

use super::{
    schema::Schema,
    types::{Field, FieldType, Label},
};

impl Schema {
    /// Such as `repeated game.Item bag = 4`, which a `;` or a group's body completes. `root` goes before
    /// the name of its type, and `option` after its own options.
    pub(crate) fn declaration(&self, field: &Field, root: &str, option: Option<String>) -> String {
        let ty = match field.ty {
            FieldType::Scalar(scalar) => scalar.name(),
            FieldType::Message(id) | FieldType::Group(id) | FieldType::Enum(id) => {
                &format!("{root}{}", self.ty(id).name)
            }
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
            option,
        ];
        let options = Vec::from_iter(options.into_iter().flatten()).join(", ");
        let options = if options.is_empty() { options } else { format!(" [{options}]") };
        match (field.label, field.ty) {
            (Label::Map(key), _) => format!("map<{}, {ty}> {name} = {number}{options}", key.name()),
            (_, FieldType::Group(id)) => {
                format!("{label}group {} = {number}{options}", self.ty(id).short_name())
            }
            _ => format!("{label}{ty} {name} = {number}{options}"),
        }
    }
}

fn default(value: &str, ty: FieldType) -> String {
    match ty {
        FieldType::Scalar(scalar) if scalar.is_text() => format!("\"{value}\""),
        FieldType::Scalar(_) if value == "NaN" => "-nan".to_owned(),
        _ => value.to_owned(),
    }
}
