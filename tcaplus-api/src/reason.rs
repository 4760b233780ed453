use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// The reason of the `Ready` condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Reason {
    /// No target: the schema is valid and recorded.
    Accepted,
    /// No target, and no message sets a primary key.
    NoTables,
    /// Every table is live with this schema.
    Applied,
    /// With `spec.servers`: the tables have all that the files declare, and an approved removal waits.
    RemovalPending,
    /// The ConfigMap does not exist.
    ConfigMapNotFound,
    /// The files do not have the pinned digest.
    ChecksumMismatch,
    /// The database is working on a change.
    Applying,
    /// The database cannot be reached, and will be tried again.
    CloudUnavailable,
    /// The template's name is taken.
    ConfigMapConflict,
    /// The files do not compile.
    InvalidSchema,
    /// The guard holds a removal until its plan is approved.
    ApprovalRequired,
    /// The guard holds a change that no approval releases.
    IncompatibleChange,
    /// A table exists and is not this resource's.
    TableConflict,
    /// A table was changed or deleted by hand.
    Drifted,
    /// The database refused a call.
    CloudRejected,
    /// The operator may not make the next step, and a person must make it in the console.
    ManualStepRequired,
    /// Suspended with work pending.
    Suspended,
    /// Work is pending until the earlier waves have made the same changes.
    WaitingForRollout,
    /// `spec.rollout.after` leads back to the resource.
    RolloutCycle,
    /// An approved loss that new servers depend on, such as a rebuild, waits for the old ones to go.
    WaitingForServers,
    /// Work is pending until `spec.windows` allows it.
    WaitingForWindow,
    /// An entry of `spec.windows` cannot be read.
    InvalidWindow,
}

impl Reason {
    /// Every reason.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The reason as it stands in the condition.
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether `Ready` is true.
    pub fn is_ready(self) -> bool {
        matches!(self, Self::Accepted | Self::NoTables | Self::Applied | Self::RemovalPending)
    }

    /// Whether the resource is expected to become ready without help.
    pub fn is_reconciling(self) -> bool {
        matches!(
            self,
            Self::ConfigMapNotFound
                | Self::ChecksumMismatch
                | Self::Applying
                | Self::CloudUnavailable
                | Self::WaitingForRollout
                | Self::WaitingForServers
                | Self::WaitingForWindow
        )
    }

    /// Whether a person must act.
    pub fn is_stalled(self) -> bool {
        !self.is_ready() && !self.is_reconciling() && self != Self::Suspended
    }
}
