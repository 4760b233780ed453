//! What a watch reports.

/// One of the things that an operator watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Watch {
    /// The custom resources.
    Resources,
    /// The metadata of ConfigMaps.
    ConfigMaps,
    /// The game servers, where some resource names any.
    Pods,
}

impl Watch {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What happened to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventType {
    /// It was created, or came into view.
    Added,
    /// It was written.
    Modified,
    /// It was deleted, or left the view.
    Deleted,
}
