//! A folder to run the command in.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;
use tcaplus_testkit::Program;
use tempfile::TempDir;

/// A file with the table `player`, which has the key field `id` and more `fields` on line 6.
pub fn player(fields: &str) -> String {
    format!(
        "syntax = \"proto3\";\nimport \"tcaplusservice.optionv1.proto\";\nmessage player {{\n  \
         option (tcaplusservice.tcaplus_primary_key) = \"id\";\n  int64 id = 1;\n  {fields}\n}}\n"
    )
}

pub fn config_map(name: &str, proto: &str) -> String {
    let proto = proto.replace('\n', "\n    ");
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  game.proto: |\n    {proto}\n"
    )
}

pub fn resource(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: example.blazehu.com/v1\nkind: Tcaplus\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
    )
}

/// As [`player`], under another name.
pub fn table(name: &str, fields: &str) -> String {
    player(fields).replace("player", name)
}

/// `spec.target`, with `more` fields.
pub fn target(group: u32, more: &str) -> String {
    format!(
        "target: {{region: ap-shanghai, clusterId: '1', tableGroupId: '{group}', credentialsSecretRef: {{name: s}}, {more}}}"
    )
}

pub const GOLD: &str = "int64 gold = 2;";
pub const RETYPED: &str = "string gold = 2;";
pub const PLUGIN: &str = env!("CARGO_BIN_EXE_kubectl-tcaplus");

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A program that sees none of the settings of whoever runs the tests.
    pub fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command.args(args.split(' ')).current_dir(self.path()).stdin(Stdio::null()).env_clear();
        let plugins = Path::new(PLUGIN).parent().unwrap().display();
        let path = format!("{plugins}:{}/.git/bin:{}", self.path().display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("HOME", self.path());
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command.env("GIT_CEILING_DIRECTORIES", self.path().parent().unwrap());
        command
    }

    /// Puts the test kit's copy of a program on the `PATH`.
    pub fn with(self, program: Program) -> Self {
        let path = program.path().unwrap();
        self.sh(&format!("mkdir -p .git/bin; ln -s '{}' .git/bin", path.display()));
        self
    }

    pub fn run(&self, args: &str) -> Run {
        self.run_with(args, |command| command)
    }

    /// Runs a script, with the command on its `PATH`.
    pub fn try_sh(&self, script: &str) -> Run {
        Run::of(self.command("bash", "-e -o pipefail -c").arg(script))
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> &Self {
        self.try_sh(script).expect(0, "");
        self
    }

    /// Commits everything, in a repository that is made on first use.
    pub fn commit(&self) -> &Self {
        self.sh("git init -q -b main; git add -A; git commit -q -m change")
    }

    /// The first id that a command prints.
    #[track_caller]
    pub fn id(&self, args: &str) -> String {
        let run = self.run(args);
        run.stdout
            .find("plan-")
            .map(|start| run.stdout[start..][..21].to_owned())
            .unwrap_or_else(|| panic!("{run:#?}"))
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, args: &str) -> Run {
        let input = fs::File::open(self.write("stdin", input).path().join("stdin")).unwrap();
        self.run_with(args, |command| command.stdin(input))
    }

    pub fn run_with(&self, args: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Run {
        Run::of(prepare(&mut self.command(PLUGIN, args)))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Exit status 2, with nothing but one line that has each of these parts.
    #[track_caller]
    pub fn gives_up(self, parts: &[&str]) {
        let has_parts = parts.iter().all(|part| self.stderr.contains(part));
        assert!(
            self.code == 2 && self.stdout.is_empty() && self.stderr.lines().count() == 1 && has_parts,
            "{self:#?}"
        );
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{self:#?}");
        self
    }
    #[track_caller]
    pub fn expect(self, code: i32, text: &str) -> Self {
        assert!(self.code == code && (self.stdout.contains(text) || self.stderr.contains(text)), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
