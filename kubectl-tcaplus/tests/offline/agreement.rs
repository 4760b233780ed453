//! For a random tree and edit, `plan` over folders, over Git and over packed manifests agrees with the guard.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};
use tcaplus_schema::{Compiled, Verdict, compare, compile};

use crate::support::Project;

const FOLDERS: [&str; 5] = ["", "mail/", "guild/", "guild/war/", "common/"];
const NAMES: [&str; 3] = ["types", "tables", "rpc"];
const KEY: &str = "option (tcaplusservice.tcaplus_primary_key) = \"id\";";
const SCALARS: [&str; 3] = ["int32", "int64", "string"];

/// One file with one message and maybe a table that holds it, both named after its number in the tree.
#[derive(Clone)]
struct File {
    path: String,
    is_table: bool,
    scalars: BTreeMap<u32, &'static str>,
    /// Files with lower numbers, so that imports form no cycle.
    uses: BTreeSet<usize>,
}

#[derive(Clone, Default)]
struct Tree(BTreeMap<usize, File>);

impl Tree {
    fn free_path(&self, rng: &mut Rng) -> String {
        let paths = FOLDERS.iter().flat_map(|folder| NAMES.map(|name| format!("{folder}{name}.proto")));
        rng.choice(Vec::from_iter(paths.filter(|path| self.0.values().all(|file| file.path != *path))))
            .unwrap()
    }

    fn add(&mut self, rng: &mut Rng) {
        let number = self.0.keys().last().map_or(0, |last| last + 1);
        let scalars = (2..rng.u32(3..6)).map(|field| (field, SCALARS[rng.usize(..3)])).collect();
        let uses = self.0.keys().copied().filter(|_| rng.u8(..3) == 0).collect();
        self.0.insert(
            number,
            File { path: self.free_path(rng), is_table: number == 0 || rng.bool(), scalars, uses },
        );
    }

    /// File 0 stays a table, so that there is always something to pack.
    fn edit(&mut self, rng: &mut Rng) {
        let (number, path) = (*rng.choice(self.0.keys()).unwrap(), self.free_path(rng));
        let file = self.0.get_mut(&number).unwrap();
        match rng.u8(..7) {
            0 => _ = file.scalars.insert(rng.u32(2..8), SCALARS[rng.usize(..3)]),
            1 => _ = file.scalars.pop_last(),
            2 => file.path = path,
            3 if number > 0 => file.is_table = !file.is_table,
            4 if number > 0 => {
                self.0.remove(&number);
                self.0.values_mut().for_each(|file| _ = file.uses.remove(&number));
            }
            5 => self.add(rng),
            _ => _ = file.scalars.insert(2, "bytes"),
        }
    }

    fn texts(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(number, file)| {
            let (mut head, mut body, mut table) = (String::new(), String::new(), String::new());
            if file.is_table {
                head += "import \"tcaplusservice.optionv1.proto\";\n";
            }
            body.extend(file.scalars.iter().map(|(field, scalar)| format!("{scalar} f{field} = {field};\n")));
            for used in &file.uses {
                head += &format!("import \"{}\";\n", self.0[used].path);
                body += &format!("Part{used} m{used} = {};\n", 100 + used);
            }
            if file.is_table {
                table = format!("message T{number} {{\n{KEY}\nint64 id = 1;\nPart{number} part = 2;\n}}\n");
            }
            (&*file.path, format!("syntax = \"proto3\";\n{head}message Part{number} {{\n{body}}}\n{table}"))
        })
    }

    /// Every file, with no picking and no code of the command.
    fn compiled(&self) -> Compiled {
        compile(&self.texts().map(|(path, text)| (path.replace('/', "__"), text.into_bytes())).collect())
            .unwrap()
    }

    fn write(&self, project: &Project, root: &str) {
        self.texts().for_each(|(path, text)| _ = project.write(&format!("{root}/{path}"), text));
    }
}

#[test]
fn every_way_to_plan_agrees_with_the_guard() {
    let cases = std::env::var("TCAPLUS_AGREEMENT_CASES").map_or(40, |cases| cases.parse().unwrap());
    let mut codes = BTreeSet::new();
    for seed in 0..cases {
        let (mut rng, mut old, project) = (Rng::with_seed(seed), Tree::default(), Project::new());
        (0..rng.usize(1..9)).for_each(|_| old.add(&mut rng));
        let mut new = old.clone();
        (0..rng.usize(1..4)).for_each(|_| new.edit(&mut rng));

        let plan = compare(&old.compiled().schema, &new.compiled().schema);
        let code = match plan.verdict() {
            Verdict::Safe => 0,
            Verdict::NeedsApproval => 3,
            Verdict::Incompatible => 1,
        };
        let expected =
            json!([code, plan.id(), Vec::from_iter(plan.changes().iter().map(|change| &change.message))]);
        codes.insert(code);

        let root = if rng.u8(..3) == 0 { "db/moved" } else { "proto" };
        old.write(&project, "proto");
        project.commit().sh("mv proto old");
        new.write(&project, root);
        project.sh(&format!("git add -A -- proto {root}"));
        project.sh(&format!(
            "kubectl-tcaplus pack -R old --name t --hash > old.out; kubectl-tcaplus pack -R {root} --name t --hash > new.out"
        ));
        for args in [
            format!("old -R {root}"),
            format!("main -R {root}"),
            "old.out new.out".into(),
            format!("old.out -R {root}"),
        ] {
            let run = project.run(&format!("plan -o json --from {args}"));
            // Git takes a file that is much edited for another.
            if run.code == 2 && args.starts_with("main -R db") {
                run.gives_up(&["may have come from proto/"]);
                continue;
            }
            let report = run.json();
            let messages: Value = report["changes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|change| change["message"].clone())
                .collect();
            assert_eq!(json!([run.code, report["id"], messages]), expected, "seed {seed}, --from {args}");
        }
        assert_eq!(
            project.run("digest new.out").stdout,
            project.run(&format!("digest -R {root}")).stdout,
            "seed {seed}"
        );
    }
    assert_eq!(codes, BTreeSet::from([0, 1, 3]));
}
