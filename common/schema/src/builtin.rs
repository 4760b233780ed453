//! The files that can be imported without being supplied.

pub struct Builtin {
    pub path: &'static str,
    pub text: &'static str,
}

macro_rules! google {
    ($name:literal, $syntax:literal, $body:literal) => {
        Builtin {
            path: concat!("google/protobuf/", $name, ".proto"),
            text: concat!("syntax = '", $syntax, "'; package google.protobuf; ", $body),
        }
    };
}

/// The types that describe protobuf itself are declared by name only: they never change between two
/// versions of a schema, so the guard has no use for their fields.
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
    google!("any", "proto3", "message Any { string type_url = 1; bytes value = 2; }"),
    google!("api", "proto3", "message Api {} message Method {} message Mixin {}"),
    google!(
        "descriptor",
        "proto2",
        "message FileDescriptorSet {} message FileDescriptorProto {} message DescriptorProto {}
         message FieldDescriptorProto {} message OneofDescriptorProto {} message EnumDescriptorProto {}
         message EnumValueDescriptorProto {} message ServiceDescriptorProto {}
         message MethodDescriptorProto {} message UninterpretedOption {} message SourceCodeInfo {}
         message GeneratedCodeInfo {}
         message FileOptions { extensions 1000 to max; }
         message MessageOptions { extensions 1000 to max; }
         message FieldOptions { extensions 1000 to max; }
         message OneofOptions { extensions 1000 to max; }
         message EnumOptions { extensions 1000 to max; }
         message EnumValueOptions { extensions 1000 to max; }
         message ServiceOptions { extensions 1000 to max; }
         message MethodOptions { extensions 1000 to max; }
         message ExtensionRangeOptions { extensions 1000 to max; }"
    ),
    google!("duration", "proto3", "message Duration { int64 seconds = 1; int32 nanos = 2; }"),
    google!("empty", "proto3", "message Empty {}"),
    google!("field_mask", "proto3", "message FieldMask { repeated string paths = 1; }"),
    google!("source_context", "proto3", "message SourceContext { string file_name = 1; }"),
    google!(
        "struct",
        "proto3",
        "message Struct { map<string, Value> fields = 1; }
         message ListValue { repeated Value values = 1; }
         enum NullValue { NULL_VALUE = 0; }
         message Value {
           oneof kind {
             NullValue null_value = 1; double number_value = 2; string string_value = 3;
             bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6;
           }
         }"
    ),
    google!("timestamp", "proto3", "message Timestamp { int64 seconds = 1; int32 nanos = 2; }"),
    google!(
        "type",
        "proto3",
        "message Type {} message Field {} message Enum {} message EnumValue {} message Option {}
         enum Syntax { SYNTAX_PROTO2 = 0; SYNTAX_PROTO3 = 1; }"
    ),
    google!(
        "wrappers",
        "proto3",
        "message DoubleValue { double value = 1; } message FloatValue { float value = 1; }
         message Int64Value { int64 value = 1; } message UInt64Value { uint64 value = 1; }
         message Int32Value { int32 value = 1; } message UInt32Value { uint32 value = 1; }
         message BoolValue { bool value = 1; } message StringValue { string value = 1; }
         message BytesValue { bytes value = 1; }"
    ),
];

pub fn position(path: &str) -> Option<usize> {
    BUILTINS.iter().position(|builtin| builtin.path == path)
}

pub fn is_options_name(name: &str) -> bool {
    name.eq_ignore_ascii_case(BUILTINS[0].path)
}
