//! Follows docs/tasks.md to the letter.

use std::process::Command;

use tcaplus_testkit::{Program, repo_root};

use super::*;

struct Reader {
    lab: Lab,
    cloud: Simulator,
    page: String,
    /// Shell functions that the page has defined.
    functions: String,
    _operator: Operator,
}

impl Reader {
    /// With the page's repository deployed.
    fn new() -> Self {
        let (lab, cloud, _operator) = with_cloud(External);
        let page = fs::read_to_string(repo_root().join("docs/tasks.md")).unwrap();
        let page = page.replace(": prod", &format!(": {}", lab.namespace));
        fs::copy(lab.bed.cluster.kubeconfig(), lab.dir().join("kubeconfig")).unwrap();
        fs::create_dir(lab.dir().join("repository")).unwrap();
        let mut reader = Self { lab, cloud, page, functions: String::new(), _operator };
        reader.run(&format!("kubectl config set-context --current --namespace {}", reader.lab.namespace));
        reader.run("git init && git config user.name test && git config user.email test@example.com");
        reader.follow("# Tasks");
        reader.run("release First");
        reader
    }

    /// Returns what the commands under that heading printed.
    fn follow(&mut self, heading: &str) -> String {
        let page = self.page.clone();
        let section = page.split_once(&format!("{heading}\n")).unwrap().1.split("\n## ").next().unwrap();
        let mut printed = String::new();
        for block in section.split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("sh", lines) => printed.extend(lines.lines().map(|line| self.run(line))),
                ("bash", functions) => self.functions += functions,
                ("diff", edits) => edits.split("--- ").skip(1).for_each(|edit| self.edit(edit)),
                (_, file) => {
                    let path = self.path(file.lines().next().unwrap().split_once(' ').unwrap().1);
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::write(path, file).unwrap();
                }
            }
        }
        printed
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.lab.dir().join("repository").join(name)
    }

    fn edit(&self, edit: &str) {
        let (name, lines) = edit.split_once('\n').unwrap();
        let without = |sign| {
            String::from_iter(
                lines.lines().filter(|line| !line.starts_with(sign)).map(|line| format!("{}\n", &line[1..])),
            )
        };
        let before = fs::read_to_string(self.path(name)).unwrap();
        assert_eq!(before.matches(&without('+')).count(), 1, "{edit} in {before}");
        fs::write(self.path(name), before.replace(&without('+'), &without('-'))).unwrap();
    }

    /// Runs a line, and lets the operator finish, as a person at a keyboard does.
    fn run(&self, line: &str) -> String {
        let programs = [Program::Kubectl.path().unwrap(), binary("kubectl-tcaplus")];
        let [kubectl, plugin] = programs.each_ref().map(|program| program.parent().unwrap().display());
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", &format!("{}{line}", self.functions)])
            .current_dir(self.path(""))
            .env_clear()
            .env("PATH", format!("{kubectl}:{plugin}:{}", std::env::var("PATH").unwrap()))
            .env("HOME", self.lab.dir())
            .env("KUBECONFIG", self.lab.dir().join("kubeconfig"))
            .envs(cloud_variables(&self.cloud));
        let code = line.split_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap());
        let printed = ended(bash.output().unwrap(), code);

        for resource in self.lab.list(Tcaplus) {
            let config_map = resource["spec"]["configMapRef"]["name"].as_str().unwrap();
            let files = serde_json::from_value(self.lab.get(ConfigMap, config_map)["data"].take()).unwrap();
            self.lab.await_status(resource["metadata"]["name"].as_str().unwrap(), |status| {
                let is_at_rest = status.condition("Reconciling").is_none()
                    || [ChecksumMismatch, WaitingForWindow].iter().any(|it| it.as_str() == ready(status).0);
                status.source_digest == Some(digest(&files)) && is_at_rest
            });
        }
        printed
    }

    fn fields(&self, table: &str) -> String {
        self.cloud.table("1", table).unwrap().fields.join(" ")
    }

    fn count(&self, action: &str) -> usize {
        self.cloud.calls().iter().filter(|call| call.action == action).count()
    }
}

#[test]
fn roll_back() {
    let mut reader = Reader::new();
    let printed = reader.follow("## Roll back");
    assert_has!(
        printed,
        "what the files lack is kept",
        "Retained",
        "back to the files of",
        "player.gems (4) is added"
    );
    reader.lab.await_reason("game", Applied);
    assert_eq!(
        (reader.fields("player"), reader.count("ModifyTables")),
        ("id realm gold gems guild".into(), 2)
    );
}

#[test]
fn remove_a_field() {
    let mut reader = Reader::new();
    assert_has!(reader.follow("## Remove a field"), "approved as plan-", "player.gold (3) is removed");
    assert_eq!(reader.lab.await_reason("game", Applied).retained, []);
    assert_eq!(reader.fields("player"), "id realm");
}

#[test]
fn replace_a_field() {
    let mut reader = Reader::new();
    reader.lab.allow_pods(External);
    reader.lab.create(ServiceAccount, "default", json!({}));
    assert_has!(reader.follow("## Replace a field"), "RemovalPending", "to end: game-1.");
    reader.lab.await_reason("game", Applied);
    assert_eq!(reader.fields("player"), "id realm coins");
}

#[test]
fn hotfix_one_realm() {
    let mut reader = Reader::new();
    reader.follow("## Hotfix one realm");
    assert_eq!(reader.lab.await_reason("game", Applied).config_map.as_deref(), Some("game-tables"));
    assert_eq!((reader.fields("player"), reader.count("ModifyTables")), ("id realm gold banned".into(), 1));
}

#[test]
fn freeze_for_a_holiday() {
    let mut reader = Reader::new();
    reader.page = reader.page.replace("2027-02-05", "2000-02-05").replace("2027-02-15", "2999-02-15");
    assert_has!(
        reader.follow("## Freeze for a holiday"),
        "[windows-changed]",
        "New Year event",
        "2999-02-14T16:00:00Z"
    );
    assert_eq!(reader.fields("player"), "id realm gold");
    assert_eq!(reader.cloud.table("1", "player").unwrap().capacity.read_cu, 800);
}

#[test]
fn promote_from_staging() {
    let mut reader = Reader::new();
    assert_has!(reader.follow("## Promote from staging"), "player.gems");
    assert_eq!(
        reader.lab.get(Tcaplus, "game")["spec"]["checksum"],
        json!(reader.lab.status("staging").applied_digest)
    );
    assert_eq!(reader.fields("player"), "id realm gold gems");
}

#[test]
fn change_a_key() {
    let mut reader = Reader::new();
    reader.cloud.set_bin_frees_names(true);
    assert_has!(reader.follow("## Change a key"), "[table-rebuilt]");
    let tables = reader.lab.await_reason("game", Applied).tables;
    let keys =
        Vec::from_iter(tables.iter().map(|table| format!("{} {}", table.name, table.primary_key.join(","))));
    assert_eq!(keys, ["player_v2 id,realm", "ranking board,season"]);
    assert_eq!(
        Vec::from_iter(reader.cloud.recycled("1").iter().map(|table| &table.name)),
        ["player", "ranking"]
    );
}

#[test]
fn rename() {
    let mut reader = Reader::new();
    assert_has!(reader.follow("## Rename"), "[tables-adopted]");
    reader.lab.await_reason("world", Applied);
    assert!(reader.cloud.tables("1").iter().all(|table| table.memo.ends_with("/world]")));
    assert_eq!((reader.cloud.tables("1").len(), reader.count("DeleteTables")), (2, 0));
}

#[test]
fn retire_a_realm() {
    let mut reader = Reader::new();
    reader.follow("## Retire a realm");
    reader.lab.await_gone(Tcaplus, "game");
    assert_eq!(
        Vec::from_iter(reader.cloud.recycled("1").iter().map(|table| &table.name)),
        ["player", "ranking"]
    );
}

#[test]
fn adopt() {
    let mut reader = Reader::new();
    reader.cloud.create_tables(
        "2",
        text(&file(table("match", &fields(1)) + &table("replay", &fields(2)))),
        "",
    );
    let before = reader.cloud.writes().len();
    assert_has!(reader.follow("## Adopt"), "Pending", "Suspended");
    assert_eq!(reader.lab.await_reason("arena", Applied).table_count, Some(2));
    let writes = reader.cloud.writes().split_off(before);
    assert_eq!(
        Vec::from_iter(writes.iter().filter(|call| call.changes_tables()).map(|call| &call.action)),
        ["ModifyTableMemos"]
    );
}
