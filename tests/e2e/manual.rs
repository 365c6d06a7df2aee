//! The examples of the language's pages and of the scripts' headers give what they show.

use std::fs;
use std::process::Command;

use jscript_harness::{Jdk, Jvm, Process, Signal, Trace, binary, jscript, repository};

const PAGES: [&str; 4] =
    ["docs/tutorial.md", "docs/services.md", "docs/language.md", "docs/coming-from.md"];

fn read(file: &str) -> String {
    fs::read_to_string(repository().join(file)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// A line without what differs from run to run: times, shares, bars and the spaces between.
fn steady(line: &str) -> String {
    let varies = |word: &&str| {
        let word = word.trim_matches(['[', ']', '(', ')', ',']);
        let unit = word.trim_start_matches(|it: char| it.is_ascii_digit() || ".<-:".contains(it));
        let is_measure = unit != word && ["ns", "us", "ms", "s", "%"].contains(&unit);
        is_measure
            || unit.is_empty() && word.contains([':', '-'])
            || !word.contains(|it: char| it.is_ascii_graphic())
    };
    line.split_whitespace().filter(|word| !varies(word)).collect::<Vec<_>>().join(" ")
}

/// Whether all of a line depends on times: a histogram's bar, or a DOT edge with its weight.
fn is_unsteady(line: &str) -> bool {
    line.trim() == "..." || line.contains('█') || line.contains("penwidth")
}

/// Runs `$ command` over one round, and looks for each line shown below it.
fn run_example(example: &str, target: &mut Jvm) {
    let mut lines = example.lines();
    let mut command = lines.next().unwrap().strip_prefix("$ jscript").unwrap().to_owned();
    while command.matches('\'').count() % 2 == 1 {
        command += lines.next().unwrap();
    }
    let pid = format!("--pid {}", target.pid());
    let command = command.replace("--name work.Shop", &pid).replace("--pid 4242", &pid);
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec \"$0\" {command}")).arg(binary());
    let process = if command.starts_with(" run") {
        let mut trace = Trace::start(&mut shell);
        if !command.contains("exit()") {
            target.round();
        }
        if !command.contains("exit()") && !command.contains("times=") {
            trace.process.signal(Signal::INT);
        }
        trace.process
    } else {
        Process::spawn(&mut shell)
    };
    let finished = process.wait().success();
    let output: Vec<String> = finished.stdout.lines().map(steady).collect();
    let shown: Vec<String> = lines.filter(|line| !is_unsteady(line)).map(steady).collect();
    assert!(!shown.is_empty() && !finished.stderr.contains("error"), "{command}\n{finished:?}");
    for line in shown {
        assert!(output.contains(&line), "{command}\nshows no `{line}`:\n{:.4000}", finished.stdout);
    }
}

#[test]
fn the_pages_commands_give_what_they_show() {
    let mut shop = Jdk::any().workload("Shop").start();
    let pages = PAGES.map(read);
    let examples: Vec<&str> = pages.iter().flat_map(|page| blocks(page, "console")).collect();
    assert!(examples.len() > 12);
    examples.into_iter().for_each(|example| run_example(example, &mut shop));
}

#[test]
fn the_pages_scripts_compile() {
    let mut checked = 0;
    for page in PAGES.map(read) {
        let cells =
            page.lines().filter(|line| line.starts_with('|')).flat_map(|row| row.split('`'));
        let one_liners = cells.filter(|code| code.ends_with("; }"));
        for script in blocks(&page, "rhai").chain(one_liners) {
            jscript(&["check", "-e", script]).success();
            checked += 1;
        }
    }
    assert!(checked >= 9, "{checked}");
}

#[test]
fn the_scripts_headers_give_what_they_show() {
    let example = |name: &str| {
        let text = read(&format!("scripts/{name}.rhai"));
        let lines = text.lines().filter_map(|line| line.strip_prefix("//!     "));
        lines.collect::<Vec<_>>().join("\n")
    };
    let mut shop = Jdk::any().workload("Shop").start();
    for name in ["calltree", "callgraph", "watch", "exceptions", "latency", "callers", "slow"] {
        run_example(&example(name), &mut shop);
    }
    for name in ["allocs", "leaks"] {
        run_example(&example(name), &mut Jdk::any().workload("Churn").start());
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    heading.trim().to_lowercase().chars().filter(kept).collect::<String>().replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let in_docs = fs::read_dir(repository().join("docs")).unwrap().flatten();
    let in_docs = in_docs.map(|file| format!("docs/{}", file.file_name().display()));
    let mut pages: Vec<_> = in_docs.filter(|name| name.ends_with(".md")).collect();
    pages.push("CONTRIBUTING.md".into());
    for page in &pages {
        assert!(read("README.md").contains(&format!("]({page}) |")), "{page} is not listed");
    }
    pages.push("README.md".into());
    for page in &pages {
        let (path, text) = (repository().join(page), read(page));
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{page} links to {link}");
            let text = fs::read_to_string(file).unwrap_or_default();
            let headings = text.lines().filter(|line| line.starts_with('#'));
            let mut anchors = headings.map(|line| anchor(line.trim_start_matches('#')));
            assert!(part.is_empty() || anchors.any(|it| it == part), "{page} links to {link}");
        }
    }
}

#[test]
fn every_bundled_script_shows_a_sample_of_its_output() {
    let entries = fs::read_dir(repository().join("scripts")).unwrap().flatten();
    for file in entries.filter(|entry| entry.path().is_file()) {
        let text = fs::read_to_string(file.path()).unwrap();
        let example = text.lines().filter_map(|line| line.strip_prefix("//!     "));
        let mut example = example.skip_while(|line| !line.starts_with("$ "));
        let has_sample = example.any(|line| !line.starts_with("$ "));
        assert!(has_sample || text.starts_with("//! Module"), "{:?}", file.path());
    }
}
