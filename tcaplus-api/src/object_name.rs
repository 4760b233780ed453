//! The rule for a field that names another object.

pub(crate) fn object_name() -> kube::core::Rule {
    kube::core::Rule::new(
        "self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')",
    )
    .message("must be lower-case letters, digits, '-' and '.', and start and end with a letter or digit")
}
