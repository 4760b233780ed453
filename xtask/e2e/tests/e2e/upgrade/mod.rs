//! The operators of this tree, started on what each release really stored.
//!
//! A test has two halves. `stored` leads a release's operator into some state; it runs only when a release is
//! pinned, and its result is kept in `stored/RELEASE/`. `then` starts from each such fixture. To pin a release:
//!
//! ```sh
//! TCAPLUS_PIN=release-2 TCAPLUS_PIN_BINARIES=/folder/of/its/operators cargo xtask test --test e2e upgrade::
//! ```
//!
//! That captures only what the folder lacks. A fixture is stored data, and is never edited to suit a change.

mod fixture;
mod in_flight;
mod reasons;
mod rig;
mod tables;
mod unowned;

use std::{
    env,
    path::Path,
    sync::{Arc, LazyLock},
};

use tcaplus_simulator::Simulator;

use crate::prelude::*;
use fixture::Fixture;
use rig::Rig;

const GROUP: &str = "1";

/// One resource, `t`, in one state.
struct Scene {
    name: String,
    variant: Variant,
    flags: &'static str,
}

impl Scene {
    fn new(name: impl Into<String>, variant: Variant) -> Self {
        Self { name: name.into(), variant, flags: "" }
    }

    /// With operators that soon stop waiting for a write to show itself.
    fn impatient(self) -> Self {
        Self { flags: "--tencent-timeout 3s", ..self }
    }

    /// If a release is being pinned and lacks this scene, lets `lead` bring its operator there, and saves that.
    fn stored(self, lead: impl FnOnce(&Rig)) -> Self {
        // A cluster of its own, since the fixture is restored to a namespace of the same name.
        static BED: LazyLock<Arc<Bed>> = LazyLock::new(|| Bed::start(&["tencent-cloud"]));
        let Ok(release) = env::var("TCAPLUS_PIN") else { return self };
        let path = fixture::path(&release, &self.name);
        if path.exists() {
            return self;
        }
        let binaries = env::var("TCAPLUS_PIN_BINARIES").expect("TCAPLUS_PIN needs TCAPLUS_PIN_BINARIES");
        let lab = Lab::named(BED.clone(), &format!("{release}-{}", self.name));
        let program = Path::new(&binaries).join(self.variant.operator());
        let rig = Rig::start(lab, Simulator::start(), &program, self.variant, self.flags);
        lead(&rig);
        rig.operator.process.signal(Signal::Kill).unwrap();
        rig.operator.exit();
        Fixture::capture(&rig.lab, &rig.cloud).save(&path);
        self
    }

    /// For each release, starts this tree's operator on what was stored, and lets `check` go on from there.
    fn then(self, check: impl Fn(&Rig)) {
        let fixtures = Fixture::of_every_release(&self.name);
        assert!(!fixtures.is_empty(), "no release is pinned for {}", self.name);
        // Resyncs make it look at a resource that is at rest again and again.
        let (program, flags) = (binary(self.variant.operator()), format!("--resync 250ms {}", self.flags));
        for fixture in fixtures {
            let (lab, cloud) = fixture.restore(Bed::shared());
            println!("upgrading {}", lab.namespace);
            check(&Rig::start(lab, cloud, &program, self.variant, &flags));
        }
    }
}

/// A spec with a target, and this deletion policy.
fn policy(policy: &str) -> Value {
    let mut target = target(GROUP);
    target["deletionPolicy"] = policy.into();
    json!({ "target": target })
}

/// `version(player)`, and the table `guild`.
fn with_guild(player: usize) -> proto::Files {
    file(table("guild", "") + &table("player", &fields(player)))
}
