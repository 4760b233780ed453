//! What holds for any schema, on seeded random ones.

use fastrand::Rng;
use tcaplus_schema::{Change, Compiled, Keep, Schema, Table, Verdict, compare, compile};

use crate::{
    keeping::check_laws,
    language,
    support::{files, source},
};

const TABLES: usize = 3;
const MESSAGES: usize = 4;

/// The members of some tables, some messages and an enum, which refer to each other at random.
#[derive(Clone)]
struct Model {
    members: Vec<Vec<String>>,
    next_number: usize,
}

impl Model {
    fn new(rng: &mut Rng) -> Self {
        let mut model = Self { members: vec![Vec::new(); TABLES + MESSAGES + 1], next_number: 2 };
        (0..rng.usize(5..40)).for_each(|_| model.add(rng));
        model
    }

    fn add(&mut self, rng: &mut Rng) {
        let (owner, number) = (rng.usize(..self.members.len()), self.next_number);
        self.next_number += 1;
        self.members[owner].push(member(owner, number, rng));
    }

    /// Adds, removes or replaces some members. Numbers that were removed may come back.
    fn edited(&self, rng: &mut Rng) -> Self {
        let mut model = self.clone();
        for _ in 0..rng.usize(1..4) {
            let owner = rng.usize(..model.members.len());
            let number = rng.usize(2..model.next_number);
            let members = &mut model.members[owner];
            if rng.bool() && !members.is_empty() {
                members.remove(rng.usize(..members.len()));
            } else {
                members.retain(|member| !member.ends_with(&format!("= {number};")));
                members.push(member(owner, number, rng));
            }
        }
        model
    }

    fn schema(&self, rng: &mut Rng) -> Schema {
        self.compiled(rng).schema
    }

    /// Each time in another order, with other comments, and with the types in either of two files.
    fn compiled(&self, rng: &mut Rng) -> Compiled {
        let mut blocks = Vec::new();
        for (owner, members) in self.members.iter().enumerate() {
            let mut members = members.clone();
            rng.shuffle(&mut members);
            let members = members.join(["\n", " ", " // note\r\n", "/* 注 */\t"][rng.usize(..4)]);
            blocks.push(match owner.checked_sub(TABLES) {
                None => {
                    format!("message t{owner} {{ {members}\noption @primary_key = 'id'; int64 id = 1; }}")
                }
                Some(MESSAGES) => format!("enum E {{ ZERO = 0; {members}\n}}"),
                Some(index) => format!("message M{index} {{ {members}\n}}"),
            });
        }
        let mut imported = blocks.split_off(if rng.bool() { TABLES } else { blocks.len() });
        rng.shuffle(&mut blocks);
        rng.shuffle(&mut imported);
        let main = format!("import 'types/b.proto'; {}", blocks.concat());
        compile(&files([("a.proto", source(&main)), ("b.proto", source(&imported.concat()))])).unwrap()
    }
}

fn member(owner: usize, number: usize, rng: &mut Rng) -> String {
    let types = ["int32", "string", "bytes", "E", "M0", "M1", "M2", "M3"];
    let ty = types[rng.usize(..types.len())];
    match rng.u8(..4) {
        _ if owner == TABLES + MESSAGES => format!("V{number} = {number};"),
        0 => format!("repeated {ty} f{number} = {number};"),
        1 => format!("map<string, {ty}> f{number} = {number};"),
        _ => format!("{ty} f{number} = {number};"),
    }
}

fn for_each_seed(property: impl Fn(u64, &Model, &mut Rng)) {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        property(seed, &Model::new(rng), rng);
    }
}

#[test]
fn order_comments_and_layout_change_nothing() {
    for_each_seed(|seed, model, rng| {
        let (a, b) = (model.schema(rng), model.schema(rng));
        assert_eq!(compare(&a, &b).changes(), [], "seed {seed}");
        assert_eq!(a.encode(), b.encode(), "seed {seed}");
    });
}

#[test]
fn adding_is_safe_and_undoing_it_needs_approval() {
    for_each_seed(|seed, model, rng| {
        let mut grown = model.clone();
        (0..5).for_each(|_| grown.add(rng));
        let (old, new) = (model.schema(rng), grown.schema(rng));
        assert_eq!(compare(&old, &new).verdict(), Verdict::Safe, "seed {seed}");
        assert_eq!(compare(&new, &old).id().is_some(), old != new, "seed {seed}");
    });
}

#[test]
fn a_schema_read_back_from_status_gives_the_same_plan() {
    for_each_seed(|seed, model, rng| {
        let second = model.edited(rng);
        let in_force = second.schema(rng).succeeding(&model.schema(rng));
        let next = second.edited(rng).schema(rng);
        assert_eq!(
            compare(&Schema::decode(&in_force.encode()).unwrap(), &next),
            compare(&in_force, &next),
            "seed {seed}"
        );
    });
}

#[test]
fn a_schema_gathered_from_uploads_gives_the_same_plan() {
    for_each_seed(|seed, model, rng| {
        let (old, new) = (model.schema(rng), model.edited(rng).schema(rng));
        let names = || old.tables().iter().map(Table::name);
        let uploads: Vec<_> = names().map(|name| Schema::gather([(&old, name)])).collect();
        let gathered = Schema::gather(uploads.iter().zip(names()));
        assert_eq!(gathered, old, "seed {seed}");
        assert_eq!(compare(&gathered, &new), compare(&old, &new), "seed {seed}");
    });
}

#[test]
fn succeeding_settles_at_once_and_is_no_change() {
    for_each_seed(|seed, model, rng| {
        let (mut model, mut in_force) = (model.clone(), Schema::default());
        for _ in 0..4 {
            model = model.edited(rng);
            let new = model.schema(rng);
            let previous = in_force;
            in_force = new.succeeding(&previous);
            assert_eq!(in_force.succeeding(&previous), in_force, "seed {seed}");
            assert_eq!(new.succeeding(&in_force).encode(), in_force.encode(), "seed {seed}");
            assert_eq!(compare(&in_force, &new).changes(), [], "seed {seed}");
        }
    });
}

#[test]
fn what_is_kept_is_safe_renders_and_leaves_the_same_loss() {
    for_each_seed(|seed, model, rng| {
        let (mut model, mut live) = (model.clone(), model.schema(rng));
        for _ in 0..4 {
            for _ in 0..rng.usize(1..6) {
                let members = &mut model.members[rng.usize(..TABLES + MESSAGES + 1)];
                members.retain(|_| rng.u8(..3) > 0);
                model.add(rng);
            }
            let files = model.compiled(rng);
            let kept = check_laws(&live, &files, &format!("seed {seed}"));
            // Approving the loss of one table gives the tables different versions of a type.
            let approved = format!("t{}", rng.usize(..2 * TABLES));
            let target =
                files.schema.keeping(&live, |t| if t == approved { Keep::Nothing } else { Keep::Everything });
            let plan = compare(&kept, &target);
            assert!(plan.changes().iter().all(|change| change.table == approved), "seed {seed}");
            live = target.succeeding(&live);
        }
    });
}

#[test]
fn a_change_is_had_after_it_is_made_and_not_before() {
    for_each_seed(|seed, model, rng| {
        let second = model.edited(rng);
        let old = second.schema(rng).succeeding(&model.schema(rng));
        let new = second.edited(rng).schema(rng);
        let is_made = |change: &&Change| change.verdict() < Verdict::Incompatible;
        for change in compare(&old, &new).changes().iter().filter(is_made) {
            assert!(new.has(change, &new), "seed {seed}: {change:?}");
            assert!(!old.has(change, &new), "seed {seed}: {change:?}");
        }
    });
}

#[test]
fn mutated_text_compiles_or_gives_a_printable_error() {
    let rng = &mut Rng::with_seed(1);
    for (_, text) in language::cases().filter(|(_, text)| !text.is_empty()) {
        for _ in 0..60 {
            let mut bytes = text.clone().into_bytes();
            let (a, b) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
            match rng.u8(..4) {
                0 => bytes[a] = rng.u8(..),
                1 => bytes.swap(a, b),
                2 => _ = bytes.drain(a.min(b)..a.max(b)),
                _ => bytes.extend_from_within(a.min(b)..a.max(b)),
            }
            if let Err(invalid) = compile(&files([("a.proto", bytes)])) {
                assert!(
                    invalid.to_string().starts_with("a.proto:")
                        && !invalid.to_string().contains(char::is_control)
                );
            }
        }
    }
}
