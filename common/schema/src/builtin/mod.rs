//! The files that can be imported without being supplied. Protobuf's own have the declarations of
//! `protoc` 3.21, without their options.

pub struct Builtin {
    pub path: &'static str,
    pub text: &'static str,
}

macro_rules! google {
    ($name:literal) => {
        Builtin {
            path: concat!("google/protobuf/", $name, ".proto"),
            text: include_str!(concat!("google/protobuf/", $name, ".proto")),
        }
    };
}

/// The options file imports nothing, so that a table file does not pay for linking `descriptor.proto`.
pub const BUILTINS: [Builtin; 12] = [
    Builtin {
        path: "tcaplusservice.optionv1.proto",
        text: "package tcaplusservice;
            extend google.protobuf.MessageOptions {
              optional string tcaplus_primary_key = 60000;
              repeated string tcaplus_index = 60001;
              optional string tcaplus_field_cipher_suite = 60002;
              optional string tcaplus_record_cipher_suite = 60003;
              optional string tcaplus_cipher_md5 = 60004;
              optional string tcaplus_sharding_key = 60005;
              optional string tcaplus_customattr = 60006;
            }
            extend google.protobuf.FieldOptions {
              optional uint32 tcaplus_size = 60000;
              optional string tcaplus_desc = 60001;
              optional bool tcaplus_crypto = 60002;
            }",
    },
    google!("descriptor"),
    google!("api"),
    google!("type"),
    google!("any"),
    google!("duration"),
    google!("empty"),
    google!("field_mask"),
    google!("source_context"),
    google!("struct"),
    google!("timestamp"),
    google!("wrappers"),
];

pub const LATER_OPTIONS: &str = include_str!("later_options.proto");

pub fn position(path: &str) -> Option<usize> {
    BUILTINS.iter().position(|builtin| builtin.path == path)
}

pub fn is_options_name(name: &str) -> bool {
    name.eq_ignore_ascii_case(BUILTINS[0].path)
}
