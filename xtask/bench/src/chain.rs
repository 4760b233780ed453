//! Realms that each wait for the one before, which is the most that waves can ask of an operator.

use anyhow::Result;
use serde_json::json;
use tcaplus_e2e::{
    Kind, Variant,
    proto::{digest, version},
};

use crate::{
    contestant::Contestant,
    figures::Figures,
    statuses::Statuses,
    workload::{Workload, name},
};

const LENGTHS: [usize; 4] = [3, 10, 20, 30];
const EDITS: usize = 10;
const CONFIG_MAP: &str = "chain";

/// They have no target, so that the time is all the waves' and the guard's.
pub fn run() -> Result<Figures> {
    let (workload, mut figures) = (Workload::on(Variant::External, &[])?, Figures::default());
    let (lab, operator) = (&workload.lab, Contestant::Ours.start(&workload)?);
    let (mut realms, mut fields) = (0, 1);
    lab.set_config_map(CONFIG_MAP, &version(fields));
    for length in LENGTHS {
        for n in realms..length {
            let rollout =
                n.checked_sub(1).map(|last| json!({ "after": { "matchLabels": { "realm": name(last) } } }));
            let spec = json!({ "configMapRef": { "name": CONFIG_MAP }, "rollout": rollout });
            let labels = json!({ "realm": name(n) });
            lab.create(Kind::Tcaplus, &name(n), json!({ "metadata": { "labels": labels }, "spec": spec }));
        }
        realms = length;
        lab.await_all_applied(realms, &version(fields));
        operator.await_rest()?;
        let statuses = Statuses::watch(lab);
        for _ in 0..EDITS {
            fields += 1;
            let (files, before) = (version(fields), operator.cpu_ms()?);
            lab.set_config_map(CONFIG_MAP, &files);
            statuses.await_ready(realms, &digest(&files))?;
            operator.await_rest()?;
            let spent = operator.cpu_ms()? - before;
            figures.add("Operator CPU for an edit (ms)", &realms.to_string(), spent);
            figures.add("The same per realm (ms)", &realms.to_string(), spent / realms as f64);
        }
    }
    Ok(figures)
}
