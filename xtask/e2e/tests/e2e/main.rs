//! One test binary, so that the tests share a cluster.

/// Runs each named `fn(Variant)` as a test against both operators.
macro_rules! for_both {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn owned() {
                super::$test(tcaplus_e2e::Variant::Owned)
            }

            #[test]
            fn external() {
                super::$test(tcaplus_e2e::Variant::External)
            }
        }
    )+};
}

/// Asserts that a text has each of these parts.
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part[..]), "expected {:?} in: {text}", $part);)+
    }};
}

mod approvers;
mod builds;
mod chaos;
mod cloud;
mod crd;
mod dashboard;
mod docs;
mod external;
mod faults;
mod guard;
mod kubeconfig;
mod leadership;
mod limits;
mod manual;
mod owned;
mod ownership;
mod plugin;
mod process;
mod resync;
mod samples;
mod status;
mod terminal;
mod trees;
mod upgrade;

mod prelude {
    pub use serde_json::{Value, json};
    pub use tcaplus_api::Reason::*;
    pub use tcaplus_e2e::{
        Kind::*,
        Variant::*,
        proto::{digest, fields, file, table, version},
        *,
    };
    pub use tcaplus_testkit::Signal;
    pub use tcaplus_testkit::proxy::{Fault, Seen};

    /// A namespace with a running operator, and a resource `t` that has `version(1)` in force.
    pub fn running(variant: Variant, flags: &str) -> (Lab, Operator) {
        running_in(Lab::shared(), variant, flags)
    }

    pub fn running_in(lab: Lab, variant: Variant, flags: &str) -> (Lab, Operator) {
        let operator = lab.start(variant, flags);
        lab.add(variant, "t", &version(1), json!({}));
        lab.await_verdict("t", &version(1), Accepted);
        (lab, operator)
    }

    pub fn is_status_write(seen: &Seen) -> bool {
        seen.is_write() && seen.path.ends_with("/tcaplus/t/status")
    }
}
