//! Three realms in three waves, of both variants, whose files grow while their canary comes and goes.

use fastrand::Rng;
use serde_json::json;
use tcaplus_api::Reason;
use tcaplus_simulator::Simulator;

use crate::{Kind, Lab, Variant, proto::version, target};

/// Each realm's name and table group, first wave first.
const REALMS: [(&str, &str); 3] = [("wave0", "20"), ("wave1", "21"), ("wave2", "22")];

pub struct Waves {
    fields: usize,
}

impl Waves {
    pub fn new(lab: &Lab) -> Self {
        for (wave, (name, group)) in REALMS.into_iter().enumerate() {
            let mut spec = json!({ "target": target(group) });
            if wave > 0 {
                spec["rollout"] =
                    json!({ "after": { "matchLabels": { "realm": REALMS[wave - 1].0 } }, "soak": "1s" });
            }
            lab.add(Variant::BOTH[wave % 2], name, &version(1), spec);
            lab.patch(Kind::Tcaplus, name, json!({ "metadata": { "labels": { "realm": name } } }));
        }
        Self { fields: 1 }
    }

    pub fn has(group: &str) -> bool {
        REALMS.iter().any(|realm| realm.1 == group)
    }

    pub fn edit(&mut self, lab: &Lab, rng: &mut Rng) -> String {
        if rng.bool() {
            let suspend = rng.u8(..3) == 0;
            lab.patch_spec(REALMS[0].0, json!({ "suspend": suspend }));
            return format!("suspend the canary: {suspend}");
        }
        self.fields = (self.fields + 1).min(120);
        // The last wave hears of it first.
        REALMS.iter().rev().for_each(|(name, _)| lab.edit(name, &version(self.fields)));
        format!("roll out {} fields", self.fields)
    }

    /// Tables only grow, so reading the later wave first cannot raise a false alarm.
    pub fn are_in_order(cloud: &Simulator) {
        let fields =
            |(_, group): &(_, &str)| cloud.table(group, "player").map_or(0, |table| table.fields.len());
        let last_first: Vec<_> = REALMS.iter().rev().map(fields).collect();
        assert!(last_first.is_sorted(), "a wave is ahead of the one before it: {last_first:?}");
    }

    pub fn release_the_canary(lab: &Lab) {
        lab.patch_spec(REALMS[0].0, json!({ "suspend": null }));
    }

    pub fn are_done(&self, lab: &Lab, cloud: &Simulator) -> Result<(), String> {
        REALMS.iter().try_for_each(|(name, group)| {
            let status = lab.status(name);
            let is_applied = status.ready().is_some_and(|ready| ready.reason == Reason::Applied.as_str());
            let has_fields =
                cloud.table(group, "player").is_some_and(|table| table.fields.len() == self.fields + 1);
            let is_done = is_applied && has_fields && !crate::has_leftovers(status.record.as_deref());
            is_done.then_some(()).ok_or_else(|| format!("{name} lacks the latest files: {status:?}"))
        })
    }
}
