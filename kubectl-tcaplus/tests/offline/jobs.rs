//! The CI jobs of docs/gitops.md.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{PLUGIN, Project, Run};

pub const DROP_FIELD: &str = "sed -i /unread/d proto/mail/tables.proto";

pub fn checkout() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The YAML block of docs/gitops.md that starts with a comment of its file's name.
pub fn documented(file: &str) -> String {
    let page = fs::read_to_string(checkout().join("docs/gitops.md")).unwrap();
    page.split_once(&format!("```yaml\n# {file}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// A repository with the nested sample in it, set to hold a removal.
pub fn studio() -> Project {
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

/// A runner, with a release on disk whose program leaves the file `ran` and then runs the one under test.
fn runner() -> Project {
    let runner = Project::new();
    runner.write("kubectl-tcaplus", format!("#!/bin/sh\ntouch ~/ran\nexec '{PLUGIN}' \"$@\"\n"));
    runner.sh("chmod +x kubectl-tcaplus; mkdir -p releases/download/v1.2.3; cd releases/download/v1.2.3\n\
               for os in linux darwin; do tar -C ~ -czf kubectl-tcaplus-1.2.3-$os-amd64.tar.gz kubectl-tcaplus; done\n\
               sha256sum *.gz > SHA256SUMS");
    runner
}

fn in_job(runner: &Project, script: &str) -> Run {
    let variables = "export TCAPLUS_REPOSITORY=file://$HOME TCAPLUS_VERSION=1.2.3 CI_PROJECT_DIR=$HOME/work TMPDIR=$HOME \
                     RUNNER_TEMP=$HOME GITHUB_PATH=$HOME/path GITHUB_STEP_SUMMARY=$HOME/summary";
    runner.try_sh(&format!("{variables}\nmkdir -p work; cd work\n{script}"))
}

fn github_step(name: &str) -> String {
    let workflow: Value = serde_saphyr::from_str(&documented(".github/workflows/tables.yaml")).unwrap();
    let steps = workflow["jobs"]["plan"]["steps"].as_array().unwrap();
    steps.iter().find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap().to_owned()
}

/// A job's commands, and the path of its report.
fn gitlab_job(name: &str) -> (String, String) {
    let job = &serde_saphyr::from_str::<Value>(&documented(".gitlab-ci.yml")).unwrap()[name];
    let lines = ["before_script", "script"].into_iter().filter_map(|part| job[part].as_array()).flatten();
    let report = job["artifacts"]["reports"]["codequality"].as_str().unwrap();
    (Vec::from_iter(lines.map(|line| line.as_str().unwrap())).join("\n"), report.to_owned())
}

#[test]
fn the_github_job_installs_the_release_and_judges_the_merge_commit() {
    for_each_pull_request(|origin, code| {
        origin.sh("git checkout -q -b merge; git merge -q --no-edit topic");
        let (runner, url) = (runner(), origin.path().display());
        in_job(&runner, &format!("git clone -q -b merge '{url}' .\n{}", github_step("Install")))
            .expect(0, "");
        let run = in_job(&runner, &format!("PATH=$(cat ~/path):$PATH\n{}", github_step("Plan")));
        runner.sh("test -e ran; grep -q '^### TcaplusDB tables' summary");
        run.expect(code, "file=proto/mail/tables.proto,line=")
    });
}

#[test]
fn the_gitlab_job_installs_the_release_and_judges_the_branch() {
    let (script, report) = gitlab_job("tables");
    for_each_pull_request(|origin, _| {
        let (runner, base) = (runner(), origin.try_sh("git merge-base main topic").stdout);
        let clone =
            format!("git clone -q -b topic '{}' .; git checkout -q --detach", origin.path().display());
        let run = in_job(&runner, &format!("{clone}\nCI_MERGE_REQUEST_DIFF_BASE_SHA={base}{script}"));
        let report = in_job(&runner, &format!("test -e ~/ran; cat {report}")).json();
        assert_eq!(report[0]["location"]["path"], "proto/mail/tables.proto");
        run
    });
}

#[test]
fn gitlab_gets_an_empty_report_of_the_target_branch_to_compare_with() {
    let (script, report) = gitlab_job("tables-baseline");
    assert_eq!(in_job(&Project::new(), &format!("{script}\ncat {report}")).json(), json!([]));
}

#[test]
fn a_job_does_not_run_an_archive_that_fails_its_checksum() {
    for script in [github_step("Install"), gitlab_job("tables").0] {
        let runner = runner();
        runner.sh("echo >> releases/download/v1.2.3/kubectl-tcaplus-1.2.3-linux-amd64.tar.gz");
        in_job(&runner, &script).expect(1, "FAILED");
    }
}

#[test]
#[ignore = "needs jq"]
fn the_github_job_edits_only_its_own_comment_and_leaves_no_stale_verdict() {
    // In place of gh: it lists the file `comments`, and prints a write.
    let gh = r#"gh() { if [ $2 = --paginate ]; then jq "$5" ~/comments; else echo $4 $5; cat "${7#body=@}"; fi; }
                GITHUB_WORKFLOW=Tables GITHUB_JOB=plan GITHUB_REPOSITORY=o/r NUMBER=7"#;
    let runner = Project::new();
    let post = |comments: &[Value], plan: &str| {
        runner.write("comments", json!(comments).to_string()).write("plan.md", plan);
        in_job(&runner, &format!("{gh}\n{}", github_step("Comment")))
    };
    let by = |login: &str, id: u32, body: &str| json!({ "id": id, "user": { "login": login }, "body": body });
    let (bot, coverage) = ("github-actions[bot]", "Coverage: 90%");

    let first = post(&[by(bot, 1, coverage)], "### safe").expect(0, "POST repos/o/r/issues/7/comments\n");
    let body = first.stdout.split_once('\n').unwrap().1;
    let comments = [by("someone", 2, body), by(bot, 3, body), by(bot, 4, coverage)];
    post(&comments, "### needs approval")
        .expect(0, "PATCH repos/o/r/issues/comments/3\n")
        .expect(0, "needs approval");
    post(&comments, "").expect(0, "PATCH repos/o/r/issues/comments/3\n").expect(0, "not compared");
}
