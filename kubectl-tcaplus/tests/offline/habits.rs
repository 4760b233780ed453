//! The CI jobs of docs/gitops.md, the pre-commit hooks, and completion.

use std::{fs, path::PathBuf};

use serde_json::Value;

use crate::support::{Project, Run};

const DROP_FIELD: &str = "sed -i /unread/d proto/mail/tables.proto";

fn checkout() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The YAML block of docs/gitops.md that starts with a comment of its file's name.
fn documented(file: &str) -> String {
    let page = fs::read_to_string(checkout().join("docs/gitops.md")).unwrap();
    page.split_once(&format!("```yaml\n# {file}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// A repository with the nested sample in it, set to hold a removal.
fn studio() -> Project {
    let project = Project::new();
    project.sh(&format!("cp -r '{}'/samples/tree/* .", checkout().display()));
    project.sh("sed -i 's/Policy: Keep/Policy: Hold/' deploy/tcaplus.yaml").commit();
    project
}

/// Runs a job on a pull request with a safe change, with a removal, and with that removal approved.
/// `main` moves on meanwhile, so that comparing with the wrong commit would show a removal.
fn for_each_pull_request(job: impl Fn(&Project, i32) -> Run) {
    let approve = "id=$(kubectl-tcaplus plan -R --from main proto | grep -o 'plan-.*' || true)\n\
                   echo \"  approvedPlan: $id\" >> deploy/tcaplus.yaml";
    for (edit, code) in [
        ("sed -i 's/unread = 3;/& bool full = 4;/' proto/mail/tables.proto".to_owned(), 0),
        (DROP_FIELD.to_owned(), 3),
        (format!("{DROP_FIELD}; {approve}"), 0),
    ] {
        let origin = studio();
        origin.sh("git commit -q --allow-empty -m base; git checkout -q -b topic").sh(&edit).commit();
        origin.sh("git commit -q --allow-empty -m more; git checkout -q main");
        origin.sh("sed -i 's/count = 2;/& bool bound = 3;/' proto/common/item.proto").commit();
        job(&origin, code).expect(code, "Inbox.");
    }
}

#[test]
fn the_github_job_runs_on_a_shallow_clone() {
    let workflow: Value = serde_saphyr::from_str(&documented(".github/workflows/tables.yaml")).unwrap();
    let [clone, _install, plan, comment] = &workflow["jobs"]["plan"]["steps"].as_array().unwrap()[..] else {
        panic!("expected four steps")
    };
    for_each_pull_request(|origin, code| {
        origin.sh("git checkout -q -b merge; git merge -q --no-edit topic");
        let (runner, depth, url) = (Project::new(), &clone["with"]["fetch-depth"], origin.path().display());
        runner.sh(&format!(
            "git init -q; git fetch -q --depth={depth} 'file://{url}' merge; git checkout -q FETCH_HEAD"
        ));
        runner.sh("test $(git rev-parse --is-shallow-repository) = true");
        let step = |step: &Value| {
            // In place of gh, which would post the file.
            let setting = "GITHUB_STEP_SUMMARY=summary RUNNER_TEMP=$HOME; gh() { cp \"${@: -1}\" posted; }";
            runner.try_sh(&format!("{setting}\n{}", step["run"].as_str().unwrap()))
        };
        let run = step(plan).expect(code, "file=proto/mail/tables.proto,line=");
        step(comment).expect(0, "");
        runner.sh("grep -q '^### TcaplusDB tables' posted; cmp posted summary");
        run
    });
}

#[test]
fn the_gitlab_job_runs_on_a_shallow_clone() {
    let job = serde_saphyr::from_str::<Value>(&documented(".gitlab-ci.yml")).unwrap()["tables"].take();
    let script =
        Vec::from_iter(job["script"].as_array().unwrap().iter().filter_map(Value::as_str)).join("\n");
    for_each_pull_request(|origin, _| {
        let (runner, base) = (Project::new(), origin.try_sh("git merge-base main topic").stdout);
        runner.sh(&format!(
            "git clone -q --depth=1 -b topic 'file://{}' .; git checkout -q --detach",
            origin.path().display()
        ));
        let run = runner.try_sh(&format!("CI_MERGE_REQUEST_DIFF_BASE_SHA={base}{script}"));
        let report = runner.path().join(job["artifacts"]["reports"]["codequality"].as_str().unwrap());
        let report: Value = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
        assert_eq!(report[0]["location"]["path"], "proto/mail/tables.proto");
        run
    });
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_stops_what_the_guard_would_hold() {
    let (hooks, project) = (Project::new(), studio());
    hooks.sh(&format!("cp '{}'/.pre-commit-hooks.yaml .", checkout().display())).commit();
    let config = documented(".pre-commit-config.yaml").replace("URL", &hooks.path().to_string_lossy());
    project.write(
        ".pre-commit-config.yaml",
        config.replace("REVISION", hooks.try_sh("git rev-parse HEAD").stdout.trim()),
    );
    project.write(".gitignore", ".cache").commit().sh("pre-commit install");
    let commit = |edit: &str| project.try_sh(&format!("git reset -q --hard; {edit}; git commit -m edit"));

    commit("echo // note >> proto/mail/types.proto; git add -u").expect(0, "Passed");
    commit("echo junk >> proto/mail/types.proto; git add -u").expect(1, "proto/mail/types.proto:");
    commit("git rm -q proto/guild/tables.proto").expect(1, "table GuildHall is removed");
    let staged_only =
        format!("{DROP_FIELD}; git add -u; git show HEAD:proto/mail/tables.proto > proto/mail/tables.proto");
    commit(&staged_only).expect(1, "field-removed");
    project.sh("git commit -q --no-verify -m drop; git reset -q --hard");
    project.try_sh("pre-commit run --from-ref HEAD~ --to-ref HEAD").expect(1, "field-removed");
}

#[test]
fn kubectl_is_told_what_the_last_word_may_become() {
    let project = Project::new();
    project.write("tables/a.proto", "");
    let complete = |words: &str| {
        let answer = project.try_sh(&format!("kubectl_complete-tcaplus {words}")).expect(0, "").stdout;
        Vec::from_iter(answer.lines().map(|line| line.split('\t').next().unwrap())).join(" ")
    };
    assert_eq!(complete("p"), "plan pack :4");
    assert!(!complete("''").contains("__complete"));
    assert_eq!(complete("plan --str"), "--strict :4");
    assert_eq!(complete("plan -o gi"), "github gitlab :4");
    assert_eq!(complete("plan --output=m"), "markdown :4");
    assert_eq!(complete("check -R ta"), "tables/ :6");
}
