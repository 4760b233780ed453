//! The `Tcaplus` resource of `example.blazehu.com/v1`: its types and its CRD, and nothing else.
//!
//! Doc comments on fields become the descriptions that `kubectl explain` shows.

#![warn(missing_docs)]

mod crd;
mod object_name;
mod reason;
mod release;
mod rollout;
mod spec;
mod status;
mod table;
mod target;

pub use crd::{crd, crd_yaml};
pub use reason::Reason;
pub use release::{Servers, Window, WindowKind};
pub use rollout::{LabelOperator, LabelRequirement, LabelSelector, Rollout};
pub use spec::{ConfigMapRef, ConfigMapTemplate, RemovalPolicy, Tcaplus, TcaplusSpec};
pub use status::{
    AppliedChange, AppliedChanges, AppliedVersion, HeldChange, HeldPlan, TableNote, TcaplusStatus, Waiting,
    WaitingFor,
};
pub use table::{Action, Operation, OtherTable, TableState, TableStatus, TableType, UnknownFields};
pub use target::{Capacity, DeletionPolicy, Reservation, SecretRef, Target};

/// The annotation that names the resource to which an owned ConfigMap belongs.
pub const OWNER_ANNOTATION: &str = "example.blazehu.com/owner";

/// The annotation in which a game server's pod names the digest of the files that it was built from.
pub const TABLES_ANNOTATION: &str = "example.blazehu.com/tables";

/// The annotation, on a resource or the ConfigMap that it follows, whose text goes into `status.history`.
pub const CHANGE_CAUSE_ANNOTATION: &str = "kubernetes.io/change-cause";

/// The finalizer that a resource carries while its `deletionPolicy` is `Recycle` or `Ephemeral`.
pub const RECYCLE_FINALIZER: &str = "example.blazehu.com/recycle-tables";

/// The condition that is true while a resource waits for a change that an earlier wave has given up.
pub const ABANDONED: &str = "RolloutAbandoned";
