//! controller-runtime's `Watches()` with a field index: follows a ConfigMap that someone else owns.
//!
//! | controller-runtime | Here |
//! |---|---|
//! | `For(&Tcaplus{})` | `External::serves`, in [`strategy`] |
//! | `IndexField(".spec.configMapRef.name")` | `External::on_resource`, which keeps the [`index`] |
//! | `Watches(&ConfigMap{}, EnqueueRequestsFromMapFunc(..))` | `External::on_config_map`, one lookup in it |
//! | `WithEventFilter(ResourceVersionChangedPredicate{})` | `filter_all(filter::new_version)`, below |
//!
//! Nothing on such a ConfigMap points at the resources that use it, so the index is the only way back.

mod index;
mod reads;
mod strategy;

use std::process::ExitCode;

use tcaplus_operator::{Operator, filter};

fn main() -> ExitCode {
    Operator::new(strategy::External::default()).filter_all(filter::new_version).main()
}
