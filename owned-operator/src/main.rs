//! controller-runtime's `Owns()`: creates and owns the ConfigMap that a resource describes.
//!
//! | controller-runtime | Here |
//! |---|---|
//! | `For(&Tcaplus{})` | `Owned::serves`, in [`strategy`] |
//! | `Owns(&ConfigMap{})` | `Owned::on_config_map`, which follows the controller ownerReference |
//! | `SetControllerReference` | `OwningResource::desired`, in [`ownership`] |
//! | `WithEventFilter(ResourceVersionChangedPredicate{})` | `filter_all(filter::new_version)`, below |
//!
//! The ownerReference is how a ConfigMap's events find their way back, and how it is collected when the resource
//! goes. [`claims`] covers what the reference alone cannot tell. [`repair`] undoes any [`drift`] with the writes in
//! [`config_map`], and [`disputes`] keeps it from fighting a webhook or another controller at full speed.
//! [`leftovers`] clears up after a rename or a switch to `configMapRef`.

mod claims;
mod config_map;
mod disputes;
mod drift;
mod leftovers;
mod ownership;
mod repair;
mod strategy;

use std::process::ExitCode;

use tcaplus_operator::{Operator, filter};

fn main() -> ExitCode {
    Operator::new(strategy::Owned::default()).filter_all(filter::new_version).main()
}
