//! A studio's tree of files, packed into one ConfigMap.

use anyhow::{Result, ensure};
use tcaplus_testkit::{repo_root, stdout_of};

use super::{Game, tables};
use crate::cargo;
use crate::demo::Stage;
use crate::demo::resource::Resource;
use crate::demo::shell::{self, say};
use crate::operator::Operator;

const PLUGIN: &str = "kubectl-tcaplus";
const TREE: &str = "samples/tree/proto";

pub fn run(stage: &dyn Stage, operator: Operator, game: &Game) -> Result<()> {
    let shell = stage.shell();
    let programs = cargo::build(&[PLUGIN])?;
    let plugin = |args: &str| {
        let mut command = programs.command(PLUGIN)?;
        command.current_dir(repo_root()).args(args.split(' ')).args(["-R", TREE]);
        anyhow::Ok(command)
    };
    say("A tree has two files named types.proto, and RPC files that no table needs.");
    shell::show(&mut plugin("check")?)?;

    say("pack takes the files that declare tables, and what they import. In a key, __ stands for a folder.");
    let (mut pack, config_map) = match operator {
        Operator::Owned => (plugin("pack --name world --template")?, "configmap/world"),
        Operator::External => (plugin("pack --name world-tables")?, "configmap/world-tables"),
    };
    shell::announce(&pack);
    let manifest = stdout_of(&mut pack)?;
    shell.apply(&manifest)?;
    let mut resource = match operator {
        Operator::Owned => Resource::applied(shell, manifest, "world", "Accepted")?,
        Operator::External => Resource::apply(shell, "tree/deploy/tcaplus", "world", "Accepted")?,
    };
    let template = r#"go-template={{range $key, $_ := .data}}{{$key}}{{"\n"}}{{end}}"#;
    let keys = shell::show(shell.command(&format!("get {config_map} -o")).arg(template))?;
    ensure!(
        keys.matches("__types.proto").count() == 2 && !keys.contains("service"),
        "other files were packed"
    );

    say("Its tables are created, and the tree has the digest that is in force.");
    tables::add_target(shell, game, &mut resource)?;
    let (in_force, of_tree) =
        (resource.show("{.status.appliedDigest}")?, shell::show(&mut plugin("digest")?)?);
    ensure!(in_force.trim() == of_tree.trim(), "the digests differ");
    tables::recycle(stage, game, resource)
}
