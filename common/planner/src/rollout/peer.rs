//! What a later wave knows of an earlier realm, and which changes that one lacks.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::{Rc, Weak},
};

use tcaplus_api::{LabelSelector, Reason, Tcaplus};
use tcaplus_schema::{Schema, Verdict};

use super::proposal::{Part, Proposal};
use crate::{
    hash::hex_digest,
    record::{Record, Sections, Timeline, migration},
};

/// A fleet asks few questions at a time, so more answers than this are mostly stale.
const MOST_ANSWERS: usize = 256;

#[derive(Debug)]
pub(super) struct Peer {
    pub labels: BTreeMap<String, String>,
    pub after: Option<LabelSelector>,
    pub servers: Option<LabelSelector>,
    pub config_map: String,
    /// Its files can change while its spec does not.
    pub is_external: bool,
    pub digest: String,
    /// Why it stops every later wave, if it does.
    pub stop: Option<&'static str>,
    /// `None` while its status is behind its spec.
    schemas: Option<Rc<Encoded>>,
    pub timeline: Timeline,
}

/// Where a realm lacks a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lack {
    /// Its files had it, and no longer do.
    GivenUp,
    /// It does not declare the table, which the resource that it adopts from has left live.
    LeftLive,
    Files,
    /// Its files have it, or are about to.
    Tables,
}

/// For each [`Part`], the worst lack and the index of the first change that has it.
type Answer = [Option<(Lack, usize)>; 2];

/// A realm's tables and files. They stay encoded, and are decoded once for each question.
#[derive(Debug)]
struct Encoded {
    in_force: String,
    declared: String,
    undeclared: BTreeSet<String>,
    unsettled: BTreeSet<String>,
    left_live: BTreeSet<String>,
    answers: RefCell<HashMap<String, Answer>>,
}

/// Realms with the same tables and files share them, and the answers.
#[derive(Debug, Default)]
pub(super) struct Schemas(HashMap<String, Weak<Encoded>>);

impl Peer {
    pub fn of(resource: &Tcaplus, shared: &mut Schemas) -> Self {
        let Tcaplus { metadata, spec, status } = resource;
        let status = status.as_ref().filter(|status| Some(status.observed_generation) == metadata.generation);
        let reason = status.and_then(|status| status.reason());
        let is_on_course = |it: &Reason| {
            use Reason::{Applying, WaitingForRollout, WaitingForServers, WaitingForWindow};
            it.is_ready() || matches!(it, Applying | WaitingForRollout | WaitingForServers | WaitingForWindow)
        };
        let stop = match reason.filter(|reason| !is_on_course(reason)) {
            _ if metadata.deletion_timestamp.is_some() => Some("being deleted"),
            _ if spec.is_suspended() => Some(Reason::Suspended.as_str()),
            trouble => trouble.map(Reason::as_str),
        };

        let mut migrated = None;
        let text =
            status.filter(|status| reason.is_some() && migration::shows_files(status)).and_then(|status| {
                status
                    .record
                    .as_deref()
                    .or_else(|| Some(migrated.insert(Record::of(resource).ok()?.encode())))
            });
        // A status that was restored from a backup says nothing of the tables, until its new object has looked.
        let is_own =
            |it: &Sections<'_>| it.facts.uid.is_empty() || Some(&it.facts.uid) == metadata.uid.as_ref();
        let sections = text.and_then(|text| Sections::of(text).ok()).filter(is_own);
        // What its predecessor kept is not adopted, but no more removed than before.
        let predecessor = spec.target.as_ref().and_then(|target| target.adopt_from.as_ref());
        let others = status.iter().flat_map(|status| &status.other_tables);
        let left =
            others.filter(|it| predecessor.is_some() && it.owner.as_ref() == predecessor && !it.recycled);
        Self {
            labels: metadata.labels.clone().unwrap_or_default(),
            after: spec.rollout.as_ref().map(|rollout| rollout.after.clone()),
            servers: spec.servers.as_ref().map(|servers| servers.selector.clone()),
            config_map: spec.config_map_name().unwrap_or_default().into(),
            is_external: spec.config_map_ref.is_some(),
            digest: status.and_then(|status| status.source_digest.clone()).unwrap_or_default(),
            stop,
            schemas: sections.as_ref().map(|sections| shared.get(sections, left.map(|it| it.name.clone()))),
            timeline: sections.map(|sections| sections.facts.timeline).unwrap_or_default(),
        }
    }

    /// The worst lack among these changes, and the index of the first change that has it.
    pub fn lack(&self, proposal: &Proposal, config_map: &str, part: Part) -> Option<(Lack, usize)> {
        // With other files from the same ConfigMap, one of the two has yet to see an edit.
        let is_behind = self.config_map == config_map && self.digest != proposal.digest;
        let Some(schemas) = self.schemas.as_ref().filter(|_| !is_behind) else {
            return Some((Lack::Tables, 0));
        };
        match schemas.answer(proposal)[part as usize]? {
            (Lack::Files, index) if self.timeline.undoes(&proposal.changes(part)[index]) => {
                Some((Lack::GivenUp, index))
            }
            lack => Some(lack),
        }
    }
}

impl Schemas {
    fn get(
        &mut self,
        Sections { in_force, declared, facts, .. }: &Sections<'_>,
        left: impl Iterator<Item = String>,
    ) -> Rc<Encoded> {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, encoded| encoded.strong_count() > 0);
        }
        let (unsettled, left_live) = (facts.unsettled(), BTreeSet::from_iter(left));
        let id = hex_digest(
            &format!("{in_force} {declared} {:?} {unsettled:?} {left_live:?}", facts.undeclared),
            32,
        );
        let shared = self.0.entry(id).or_default();
        let encoded = shared.upgrade().unwrap_or_else(|| {
            let (in_force, declared) = (in_force.to_string(), declared.to_string());
            Rc::new(Encoded {
                in_force,
                declared,
                undeclared: facts.undeclared.clone(),
                unsettled,
                left_live,
                answers: RefCell::default(),
            })
        });
        *shared = Rc::downgrade(&encoded);
        encoded
    }
}

impl Encoded {
    fn answer(&self, proposal: &Proposal) -> Answer {
        let mut answers = self.answers.borrow_mut();
        if let Some(known) = answers.get(proposal.id()) {
            return *known;
        }
        if answers.len() == MOST_ANSWERS {
            answers.clear();
        }
        let answer = match [&self.in_force, &self.declared].map(|section| Sections::schema(section)) {
            [Ok(tables), Ok(declared)] => [Part::Additions, Part::Losses]
                .map(|part| self.worst_lack(proposal, part, &tables, &declared)),
            _ => [Some((Lack::Tables, 0)); 2],
        };
        *answers.entry(proposal.id().into()).or_insert(answer)
    }

    fn worst_lack(
        &self,
        proposal: &Proposal,
        part: Part,
        tables: &Schema,
        declared: &Schema,
    ) -> Option<(Lack, usize)> {
        let (wanted, nothing) = (&proposal.files.schema, Schema::default());
        let lacks = proposal.changes(part).iter().enumerate().filter_map(|(index, change)| {
            let files = match declared.table(&change.table) {
                Some(_) => declared,
                None if self.undeclared.contains(&change.table) => &nothing,
                None => tables,
            };
            let lack = match (files.has(change, wanted), tables.has(change, wanted)) {
                (true, true) if self.left_live.contains(&change.table) => Lack::LeftLive,
                (true, true) if !self.unsettled.contains(&change.table) => return None,
                (true, _) => Lack::Tables,
                (false, true) if change.verdict() == Verdict::Safe => Lack::GivenUp,
                (false, _) if tables.had(change) => Lack::GivenUp,
                (false, _) => Lack::Files,
            };
            Some((lack, index))
        });
        lacks.min()
    }
}
