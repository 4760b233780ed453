//! A resource, as the API server keeps it.

use tcaplus_api::{DeletionPolicy, Reason, RemovalPolicy, Target, TcaplusSpec, TcaplusStatus};
use tcaplus_sync::{Pause, Report, Wait, WaitCause};

use crate::files::Files;

#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub generation: i64,
    pub deleting: bool,
    pub has_finalizer: bool,
    pub has_target: bool,
    pub target: Target,
    pub approved_plan: Option<String>,
    pub keeps: bool,
    pub rebuild: Vec<String>,
    pub suspend: bool,
    pub waits_for_wave: bool,
    pub status: TcaplusStatus,
    pub ready: Option<(Reason, String)>,
}

/// A ConfigMap, which outlives its resources.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub files: Files,
    pub is_broken: bool,
}

impl Resource {
    pub fn recycles(&self) -> bool {
        self.has_target && self.target.deletion_policy == DeletionPolicy::Recycle
    }

    /// As far as the guard reads it.
    pub fn spec(&self) -> TcaplusSpec {
        TcaplusSpec {
            approved_plan: self.approved_plan.clone(),
            removal_policy: self.keeps.then_some(RemovalPolicy::Keep),
            rebuild: self.rebuild.clone(),
            ..TcaplusSpec::default()
        }
    }

    pub fn pause(&self) -> Option<Pause> {
        let wave = Pause::Wave(Wait { cause: WaitCause::EarlierWave, message: String::new() });
        self.suspend.then_some(Pause::Suspended).or((self.waits_for_wave && !self.deleting).then_some(wave))
    }

    pub fn adopts(&self, memo: &str) -> bool {
        self.target.adopt_from.as_ref().is_some_and(|other| memo.contains(&format!("[k8s-owner={other}]")))
    }

    pub fn mark(&self) -> String {
        format!("[k8s-owner={}]", self.name)
    }

    /// Through JSON, so that only what status really holds is remembered.
    pub fn store(&mut self, report: &Report) {
        let status = TcaplusStatus { observed_generation: self.generation, ..report.status.clone() };
        self.status = serde_json::from_str(&serde_json::to_string(&status).unwrap()).unwrap();
        self.ready = Some((report.reason, report.message.clone()));
    }
}
