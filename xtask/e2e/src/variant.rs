//! Which of the two operators.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Owned,
    External,
}

impl Variant {
    pub const BOTH: [Self; 2] = [Self::Owned, Self::External];

    pub fn operator(self) -> &'static str {
        ["owned-operator", "external-operator"][self as usize]
    }

    pub fn folder(self) -> &'static str {
        ["owned", "external"][self as usize]
    }

    /// Where `deploy/` installs it.
    pub fn namespace(self) -> String {
        format!("{}-system", self.operator())
    }
}
