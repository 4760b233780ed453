//! The files' tables, plus what the live tables have and the files lack.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    mem,
    sync::Arc,
};

use super::{
    comparison::compare,
    differences::{Differences, spread},
    finding::{Finding, Subject},
    members,
    rule::{Rule, Verdict},
};
use crate::model::{Details, FieldType, Follow, Pairing, Schema, Shape, Table, Type, TypeId};

/// Each table gets its own copy of the types that it reaches. These bound the members that wait to be
/// merged, and those that are copied in all.
const UNMERGED_MEMBERS: usize = 50_000;
const COPIED_MEMBERS: usize = 5_000_000;

/// What a table keeps of that which the files lack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// It becomes what the files say.
    Nothing,
    /// A larger `tcaplus_size` or `ListNum`.
    Sizes,
    /// Those, and fields, extensions and enum values.
    Everything,
}

impl Schema {
    /// These tables, each with what it keeps of the table of its name in `live`.
    ///
    /// The loss that remains has the same id as before. For that, a table's own message stays in its
    /// old package while it keeps a field. Where thousands of tables share a huge graph of types, some
    /// keep everything by staying as they are.
    #[must_use]
    pub fn keeping(&self, live: &Self, keep: impl Fn(&str) -> Keep) -> Self {
        if self.tables.iter().all(|table| keep(table.name()) == Keep::Nothing) {
            return self.clone();
        }
        let plan = compare(live, self);
        let held = plan.changes().iter().take_while(|change| change.verdict() > Verdict::Safe);
        let held: BTreeSet<_> = held.map(|change| change.table.as_str()).collect();
        let (mut done, mut unchanged, mut unmerged, mut copied) = (Vec::new(), Vec::new(), 0, 0);
        for name in held.into_iter().filter(|name| self.table(name).is_some() && keep(name) != Keep::Nothing)
        {
            if copied > COPIED_MEMBERS {
                unchanged.extend((keep(name) == Keep::Everything).then_some((live, name)));
                continue;
            }
            let [live, files] = [live, self].map(|schema| Self::gather([(schema, name)]));
            unmerged += live.member_count() + files.member_count();
            done.push(one_table(&live, &files, keep(name)));
            if unmerged > UNMERGED_MEMBERS {
                done = vec![Self::gather(done.iter().flat_map(Self::each_table))];
                copied += mem::take(&mut unmerged) + done[0].member_count();
            }
        }
        Self::gather(done.iter().flat_map(Self::each_table).chain(unchanged).chain(self.each_table()))
    }
}

/// Both schemas hold just that table.
fn one_table(live: &Schema, files: &Schema, keep: Keep) -> Schema {
    let (was, is) = (&live.tables[0], &files.tables[0]);
    let mut table = is.clone();
    if was.kind() == is.kind() && is.list_num().is_some() {
        table.attributes.list_num = was.list_num().max(is.list_num());
    }
    // Types of one name are paired too, in case a kept field can do with the files' version.
    let by_name: HashMap<_, _> = files.ids().map(|id| (&files.ty(id).name, id)).collect();
    let namesakes = live.ids().filter_map(|id| Some((id, *by_name.get(&live.ty(id).name)?)));
    let namesakes =
        namesakes.filter(|&(a, b)| live.ty(a).message().is_some() == files.ty(b).message().is_some());
    let roots = [(was.record, is.record)].into_iter().chain(namesakes);
    let pairing = Pairing::of_types(live, files, roots, Follow::Revived);
    if !pairing.is_complete {
        return files.clone();
    }
    let mut all = members::compare(&pairing);
    members::judge_swaps(&pairing, &mut all);
    let (reached, held) = (reached(&all), spread(&all, true, |f| f.rule.verdict() > Verdict::Safe));

    let names = files.types.iter().map(|ty| ty.name.clone()).collect();
    let mut kept = Kept { live, types: files.types.clone(), names, counterparts: HashMap::new() };
    let mut usable: Vec<_> = (0..all.len()).filter(|&pair| reached[pair] || held[pair].is_none()).collect();
    // The last one stands: a type that keeps its own name, and above all one that the table reaches.
    usable
        .sort_by_key(|&pair| (reached[pair], all[pair].findings.iter().all(|f| f.rule != Rule::TypeRenamed)));
    kept.counterparts.extend(usable.iter().map(|&pair| (pairing.pairs[pair].old, pairing.pairs[pair].new)));
    for pair in (0..all.len()).filter(|&pair| reached[pair]) {
        let wanted = |finding: &&Finding<'_>| keep == Keep::Everything || finding.rule == Rule::SizeShrunk;
        all[pair]
            .findings
            .iter()
            .filter(wanted)
            .for_each(|finding| kept.add(pairing.pairs[pair].new, finding));
    }
    kept.finish(table)
}

/// The pairs that the first one holds through fields that stay.
fn reached(all: &[Differences<'_>]) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; all.len()], vec![0]);
    while let Some(pair) = pending.pop() {
        if !mem::replace(&mut is_reached[pair], true) {
            pending.extend(all[pair].inner.iter().filter(|link| !link.is_revived).map(|link| link.pair));
        }
    }
    is_reached
}

/// The types of one table, with one version for each name so that files can declare them.
struct Kept<'a> {
    live: &'a Schema,
    types: Vec<Type>,
    names: HashSet<String>,
    /// What stands for each of the live types.
    counterparts: HashMap<TypeId, TypeId>,
}

impl Kept<'_> {
    fn add(&mut self, owner: TypeId, finding: &Finding<'_>) {
        match (finding.rule, finding.subject) {
            (Rule::SizeShrunk, Subject::Fields(was, _)) => {
                if let Shape::Message(message) = &mut self.types[owner.index()].shape
                    && let Ok(at) = message.fields.binary_search_by_key(&was.number, |field| field.number)
                {
                    let details = message.fields[at].details().clone();
                    let size = details.size.zip(was.details().size).map(|(a, b)| a.max(b));
                    Arc::make_mut(&mut message.fields)[at].details = Details { size, ..details }.boxed();
                }
            }
            (Rule::FieldRemoved, Subject::OldField(was)) => {
                let (mut field, number) = (was.clone(), was.number);
                field.ty.retarget(|id| self.take(id));
                let ty = &mut self.types[owner.index()];
                // The old name is part of the loss's id.
                ty.name.clone_from(&finding.was.name);
                ty.edit_traits(|traits| match finding.was.traits().extensions.get(&number) {
                    Some(scope) => _ = traits.extensions.insert(number, scope.clone()),
                    None => _ = traits.extensions.remove(&number),
                });
                if let Shape::Message(message) = &mut ty.shape {
                    message.removed.retain(|removed| removed.number != number);
                    let fields = Arc::make_mut(&mut message.fields);
                    match fields.binary_search_by_key(&number, |field| field.number) {
                        Ok(at) => fields[at] = field,
                        Err(at) => fields.insert(at, field),
                    }
                }
            }
            (Rule::EnumValueRemoved, Subject::OldValue(value)) => {
                let ty = &mut self.types[owner.index()];
                ty.edit_traits(|traits| traits.removed_values.retain(|removed| removed != value));
                if let Shape::Enum(values) = &mut ty.shape
                    && let Err(at) = values.binary_search(value)
                {
                    values.insert(at, value.clone());
                }
            }
            _ => {}
        }
    }

    /// The counterpart of a live type. It is copied, with what it reaches, if it has none yet.
    fn take(&mut self, root: TypeId) -> TypeId {
        let mut next = self.types.len();
        let root = self.counterpart(root);
        while next < self.types.len() {
            let mut ty = mem::take(&mut self.types[next]);
            ty.retarget(|id| self.counterpart(id));
            self.types[next] = ty;
            next += 1;
        }
        root
    }

    fn counterpart(&mut self, id: TypeId) -> TypeId {
        *self.counterparts.entry(id).or_insert_with(|| {
            let mut ty = self.live.ty(id).clone();
            ty.forget();
            while !self.names.insert(ty.name.clone()) {
                // An enum's values are named in the scope around it, so it needs a scope of its own.
                let inner =
                    if ty.message().is_some() { String::new() } else { format!(".{}", ty.short_name()) };
                ty.name = format!("{}_kept{inner}", ty.name);
            }
            self.types.push(ty);
            TypeId::new(self.types.len() - 1)
        })
    }

    /// A group is declared inside the message that holds it, so it follows that one's name.
    fn finish(self, table: Table) -> Schema {
        let mut schema = Schema::new(vec![table], self.types);
        for index in 0..schema.types.len() {
            let owner = &schema.types[index];
            let groups = owner.fields().iter().filter_map(|field| match field.ty {
                FieldType::Group(id) if !owner.is_extension(field.number) => Some((
                    id,
                    format!("{}.{}", owner.name, schema.ty(id).short_name().get(..field.name.len())?),
                )),
                _ => None,
            });
            groups
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(id, name)| schema.types[id.index()].name = name);
        }
        schema
    }
}
