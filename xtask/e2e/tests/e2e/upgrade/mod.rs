//! The operators of this tree, started on what each release really stored.
//!
//! A test has two halves. `stored` leads a release's operator into some state; it runs only when a release is
//! pinned, and its result is kept in `stored/RELEASE/`. `then` starts from each such fixture. To pin a release:
//!
//! ```sh
//! TCAPLUS_PIN=release-2 TCAPLUS_PIN_BINARIES=/folder/of/its/operators cargo xtask test --test e2e upgrade::
//! ```
//!
//! That captures only what the folder lacks, and runs no `then`. A fixture is stored data, and is never edited to suit a change.

mod adoption;
mod approvals;
mod downgrade;
pub mod fixture;
mod history;
mod in_flight;
mod kept;
mod reasons;
mod rebuilds;
mod removed;
mod rig;
mod tables;
mod unowned;
mod waves;

use std::{
    env,
    path::Path,
    sync::{Arc, LazyLock},
    time::Duration,
};

use tcaplus_api::Reason;
use tcaplus_simulator::Simulator;

use crate::prelude::*;
use fixture::Fixture;
use rig::{Rig, plan_id};

const GROUP: &str = "1";

/// The resource `t` in one state, with any others that bear on it.
struct Scene {
    name: String,
    variant: Variant,
    flags: &'static str,
    quirks: fn(&Simulator),
    pause: Duration,
}

impl Scene {
    fn new(name: impl Into<String>, variant: Variant) -> Self {
        Self { name: name.into(), variant, flags: "", quirks: |_| {}, pause: Duration::ZERO }
    }

    /// With operators that soon stop waiting for a write to show itself.
    fn impatient(self) -> Self {
        Self { flags: "--tencent-timeout 3s --tencent-request-lifetime 3s", ..self }
    }

    /// With a service that has these quirks for both operators. A snapshot leaves them out.
    fn with_quirks(self, quirks: fn(&Simulator)) -> Self {
        Self { quirks, ..self }
    }

    /// With this much time between the two operators.
    fn paused_for(self, pause: Duration) -> Self {
        Self { pause, ..self }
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
        let cloud = Simulator::start();
        (self.quirks)(&cloud);
        let rig = Rig::start(lab, cloud, &program, self.variant, self.flags);
        lead(&rig);
        rig.operator.process.signal(Signal::Kill).unwrap();
        rig.operator.exit();
        Fixture::capture(&rig.lab, &rig.cloud).save(&path);
        self
    }

    /// For each release, starts this tree's operator on what was stored, and lets `check` go on from there.
    fn then(self, check: impl Fn(&Rig)) {
        if env::var_os("TCAPLUS_PIN").is_some() {
            return println!("{} is pinned; run without TCAPLUS_PIN to upgrade from it", self.name);
        }
        let fixtures = Fixture::of_every_release(&self.name);
        assert!(!fixtures.is_empty(), "no release is pinned for {}", self.name);
        // Resyncs make it look at a resource that is at rest again and again.
        let (program, flags) = (binary(self.variant.operator()), format!("--resync 250ms {}", self.flags));
        for fixture in fixtures {
            let (lab, cloud) = fixture.restore(Bed::shared(), self.pause);
            (self.quirks)(&cloud);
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

/// The scene `name` without a target, and `name-target` with one. Each has its spec, and its reason when all is well.
fn both_ways(name: &str, [without, with]: [Variant; 2]) -> [(Scene, Value, Reason); 2] {
    [
        (Scene::new(name, without), json!({}), Accepted),
        (Scene::new(format!("{name}-target"), with), policy("Recycle"), Applied),
    ]
}

fn keeping(mut spec: Value) -> Value {
    spec["removalPolicy"] = "Keep".into();
    spec
}

/// The tables `guild` and `player`, with these fields after their keys.
fn two_tables(guild: &str, player: &str) -> proto::Files {
    file(table("guild", guild) + &table("player", player))
}

/// `version(player)`, and the table `guild`.
fn with_guild(player: usize) -> proto::Files {
    two_tables("", &fields(player))
}
