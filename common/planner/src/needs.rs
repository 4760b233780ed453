//! May a game server start? Only if the live tables have all that its files declare, and are not losing it.

use tcaplus_api::Tcaplus;
use tcaplus_schema::{Change, Rule, Schema, Verdict, compare};

use crate::{
    message::list,
    record::{Presence, Record, Write},
};

/// What a server that was built from `build` would not find in the resource's tables. Empty if it may start.
///
/// It goes by the tables and not by the resource's files, so a release that is held or waits stops no older build.
pub fn unmet_needs(resource: &Tcaplus, build: &Schema) -> Vec<String> {
    let record = match checked_record(resource) {
        Ok(record) => record,
        Err(doubt) => return vec![doubt],
    };
    let realm = Realm { files: record.files(), record: &record, approval: resource.spec.approval() };
    build.tables().iter().filter_map(|table| realm.unmet_need(table.name(), build)).collect()
}

fn checked_record(resource: &Tcaplus) -> Result<Record, String> {
    let Tcaplus { metadata, status, .. } = resource;
    if metadata.deletion_timestamp.is_some() {
        return Err("the resource is being deleted".into());
    }
    if status.as_ref().is_none_or(|status| Some(status.observed_generation) != metadata.generation) {
        return Err("no operator has seen the latest spec".into());
    }
    let record = Record::of(resource).map_err(|cause| format!("status.record {cause}"))?;
    // An earlier release's status does not say whose it is.
    let is_migrated = status.as_ref().is_some_and(|status| status.record.is_none());
    if !record.facts.uid.is_empty() && (is_migrated || Some(&record.facts.uid) != metadata.uid.as_ref()) {
        return Err(
            "the status was restored or upgraded, and no operator has compared it with the tables".into()
        );
    }
    Ok(record)
}

struct Realm<'a> {
    record: &'a Record,
    files: Schema,
    approval: Option<&'a str>,
}

impl Realm<'_> {
    fn unmet_need(&self, table: &str, build: &Schema) -> Option<String> {
        if let Some(state) = self.out_of_service(table) {
            return Some(format!("table {table} {state}"));
        }
        if !serves(&self.record.in_force, build, table) {
            let is_needed = |change: &Change| {
                let is_harmless = [Rule::DefaultChanged, Rule::PackingChanged, Rule::TypeRenamed];
                change.lacking().is_none() && !is_harmless.contains(&change.rule)
            };
            let need = |change: String| match change.strip_suffix(" is added") {
                Some(what) => format!("{what} is missing"),
                None => format!("with these files, {change}"),
            };
            return Some(
                match list(changes(&self.record.in_force, build, table, is_needed).into_iter().map(need)) {
                    none if none.is_empty() => format!("table {table} differs from these files"),
                    needs => needs,
                },
            );
        }
        let is_losing = self.approval.is_some() && self.record.under_way() == self.approval;
        if is_losing && !serves(&self.files, build, table) {
            let losses = changes(build, &self.files, table, |change| change.verdict() != Verdict::Safe);
            return Some(format!("an approved loss is under way: {}", list(losses)));
        }
        self.may_lose_to_an_alter(table, build)
            .then(|| format!("table {table} is being altered, and may lose what these files need"))
    }

    fn out_of_service(&self, table: &str) -> Option<&'static str> {
        let entry = self.record.facts.tables.get(table)?;
        Some(match (entry.request.as_ref().map(|request| &request.write), &entry.instance) {
            (Some(Write::Create(..)), _) => "is being created",
            (Some(Write::Recover), _) => "is being recovered",
            (_, Some(known)) if known.replacement.is_some() => "is being rebuilt",
            (Some(Write::Recycle | Write::Release(_)), _) => "is being removed",
            (_, Some(known)) => match known.presence {
                Presence::Live if known.is_drifted => "was altered outside the operator",
                Presence::Live => return None,
                Presence::Lost => "was deleted outside the operator",
                Presence::Recycled => "was moved to the recycle bin",
                Presence::Released | Presence::Foreign => "is no longer this resource's",
            },
            (_, None) => return None,
        })
    }

    /// The record follows a table only once its alter has ended, and an alter outlives the files that asked for it.
    /// One that removes something has spent an approval.
    fn may_lose_to_an_alter(&self, table: &str, build: &Schema) -> bool {
        let Record { declared, facts, .. } = self.record;
        let request = facts.tables.get(table).and_then(|entry| entry.request.as_ref());
        match request.filter(|request| matches!(request.write, Write::Alter(_))) {
            None => false,
            Some(alter) if alter.revision != facts.revision => !facts.approvals.spent.is_empty(),
            Some(_) => {
                self.approval.is_some_and(|id| self.record.is_spent(id)) && !serves(declared, build, table)
            }
        }
    }
}

/// Whether the table has all that the build's has, at every depth, and nothing that the build would misread.
fn serves(tables: &Schema, build: &Schema, table: &str) -> bool {
    tables.has(&Change::table_added(table), build)
}

fn changes(from: &Schema, to: &Schema, table: &str, is_wanted: impl Fn(&Change) -> bool) -> Vec<String> {
    let [from, to] = [from, to].map(|schema| Schema::gather([(schema, table)]));
    compare(&from, &to).changes().iter().filter(|it| is_wanted(it)).map(|it| it.message.clone()).collect()
}
