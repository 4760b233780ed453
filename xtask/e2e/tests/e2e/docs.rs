//! The manual's links resolve, and its flags, reasons, rules and metrics are exactly those of the programs.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use pulldown_cmark::{Event as Markdown, Options, Parser, Tag, TagEnd};
use tcaplus_api::Reason;
use tcaplus_schema::Rule;
use tcaplus_testkit::{repo_root, stdout_of};

use crate::prelude::*;

type Names = BTreeSet<String>;

fn page(path: &str) -> String {
    fs::read_to_string(repo_root().join(path)).unwrap()
}

/// The code in the first column of each table with this heading.
fn listed(page: &str, heading: &str) -> Names {
    let tables = page.split("\n\n").filter(|block| block.starts_with(&format!("| {heading} |")));
    let cells = tables.flat_map(str::lines).filter_map(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(Into::into).collect()
}

/// As GitHub makes them from headings.
fn anchors(file: &Path) -> Names {
    let (text, mut heading, mut anchors) = (fs::read_to_string(file).unwrap(), String::new(), Names::new());
    for event in Parser::new(&text) {
        match event {
            Markdown::Start(Tag::Heading { .. }) => heading.clear(),
            Markdown::Text(text) | Markdown::Code(text) => heading += &text,
            Markdown::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.insert(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let docs = fs::read_dir(repo_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others =
        ["README.md", "CHANGELOG.md", "SECURITY.md", "fuzz/README.md"].map(|name| repo_root().join(name));
    let (mut links, mut broken) = (0, Vec::new());
    for file in docs.chain(others).filter(|file| file.extension().is_some_and(|it| it == "md")) {
        for event in Parser::new_ext(&fs::read_to_string(&file).unwrap(), Options::ENABLE_TABLES) {
            let Markdown::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            let (path, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            links += 1;
            if !(path.contains("://")
                || target.exists() && (anchor.is_empty() || anchors(&target).contains(anchor)))
            {
                broken.push(format!("{}: {dest_url}", file.display()));
            }
        }
    }
    assert!(links > 100 && broken.is_empty(), "of {links} links: {broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = page("README.md");
    for entry in fs::read_dir(repo_root().join("docs")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(!name.ends_with(".md") || readme.contains(&format!("(docs/{name})")), "{name}");
    }
}

#[test]
fn the_manual_stays_within_twenty_thousand_words() {
    let docs = fs::read_dir(repo_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|file| file.extension().is_some_and(|it| it == "md"));
    let words = |file| fs::read_to_string(file).unwrap().split_whitespace().count();
    let total: usize = pages.chain([repo_root().join("README.md")]).map(words).sum();
    assert!(total <= 20_000, "the manual has {total} words; say each thing once");
}

#[test]
fn the_reasons_are_those_of_the_api() {
    let reasons = Names::from_iter(Reason::ALL.iter().map(Reason::to_string));
    assert_eq!(listed(&page("docs/operations.md"), "Reason"), reasons);
}

#[test]
fn the_rules_are_those_of_the_guard() {
    let rules = Names::from_iter(Rule::ALL.iter().map(|rule| rule.id().into()));
    assert_eq!(listed(&page("docs/guard.md"), "Rule"), rules);
}

#[test]
fn the_metrics_are_those_that_are_served() {
    let (_lab, operator) = running(External, "");
    let (_, text) = operator.http("/metrics").unwrap();
    let families = text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' '));
    let served =
        families.map(|(name, kind)| format!("{name}{}", if kind == "counter" { "_total" } else { "" }));
    assert_eq!(listed(&page("docs/operations.md"), "Metric"), served.collect());
}

fn help(program: &str, command: &[&str]) -> String {
    stdout_of(Command::new(binary(program)).env_clear().args(command).arg("--help")).unwrap()
}

/// Each flag that a line of the help begins with.
fn flags(help: &str) -> Names {
    let usages = help.lines().filter_map(|line| line.trim_start().split("  ").next());
    let words = usages.filter(|usage| usage.starts_with('-')).flat_map(|usage| usage.split([' ', ',', '[']));
    let is_own =
        |word: &&str| word.starts_with('-') && !["-", "-h", "--help", "-V", "--version"].contains(word);
    words.filter(is_own).map(Into::into).collect()
}

#[test]
fn the_operators_flags_and_variables_are_those_of_their_help() {
    let page = page("docs/operations.md");
    for variant in Variant::BOTH {
        let help = help(variant.operator(), &[]);
        assert_eq!(listed(&page, "Flag"), flags(&help));
        // The page gives one example, and leaves the reader to spell the others.
        let spelled = |flag: &String| {
            flag.strip_prefix("--").map(|name| format!("TCAPLUS_{}", name.to_uppercase().replace('-', "_")))
        };
        let variables = help.split("[env: ").skip(1).filter_map(|rest| rest.split('=').next());
        assert_eq!(
            Names::from_iter(variables.map(Into::into)),
            flags(&help).iter().filter_map(spelled).collect()
        );
    }
}

#[test]
fn the_plugins_commands_and_flags_are_those_of_its_help() {
    let (page, overview) = (page("docs/cli.md"), help("kubectl-tcaplus", &[]));
    let first_word = |text: &str| text.split_whitespace().next().map(String::from);
    let commands = overview.split("Commands:\n").nth(1).unwrap().lines().map_while(first_word);
    let commands = Names::from_iter(commands.filter(|command| command != "help"));
    assert_eq!(Names::from_iter(listed(&page, "Command").iter().filter_map(|it| first_word(it))), commands);

    // The page leaves kubectl's connection flags to the help.
    let (mut own, of_kubectl) = (Names::new(), flags(&overview));
    commands.iter().for_each(|command| own.extend(flags(&help("kubectl-tcaplus", &[command]))));
    own.retain(|flag| !of_kubectl.contains(flag));
    let words = Names::from_iter(page.split([' ', '`', '\n']).map(Into::into));
    assert_eq!(Vec::from_iter(own.difference(&words)), [""; 0], "these are not documented");

    let spans = Parser::new_ext(&page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Markdown::Code(code) => {
            first_word(&code).filter(|word| word.starts_with('-') && word.contains(char::is_alphabetic))
        }
        _ => None,
    });
    let unknown = spans.filter(|flag| !(own.contains(flag) || of_kubectl.contains(flag) || flag == "--help"));
    assert_eq!(Vec::from_iter(unknown), [""; 0], "these do not exist");
}
