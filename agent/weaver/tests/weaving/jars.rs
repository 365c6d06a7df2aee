//! Every class of many jars, woven at every point, before JDK 25's verifier. `tests/jars` runs the
//! long form.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use jscript_harness::{Jdk, with_dependencies};

use crate::advice::{Everything, SILENT};
use crate::corpus::verdicts;
use crate::folder::Folder;

/// The jars in a folder, or those of Maven coordinates with their dependencies.
fn jars_of(group: &str) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(group) else { return with_dependencies(group) };
    let files = entries.map(|entry| entry.unwrap().path()).filter(|file| !file.is_symlink());
    files.filter(|file| file.extension().is_some_and(|it| it == "jar")).collect()
}

#[derive(Debug, Default)]
struct Totals {
    jars: usize,
    /// Classes, by their verdict.
    classes: BTreeMap<String, usize>,
    woven_methods: usize,
    /// By the reason.
    skipped_methods: BTreeMap<String, usize>,
    /// The verdicts on classes that were sound until they were woven.
    broken: Vec<String>,
}

impl Totals {
    fn add(&mut self, jdk: &Jdk, jar: &Path, libraries: &[PathBuf]) {
        let verify =
            |folder: &Folder| verdicts(&mut folder.java_with(jdk, libraries), folder.path());
        let folder = Folder::new();
        folder.unpack(jar);
        let tally = folder.weave(SILENT, &mut Everything::default());
        let woven = verify(&folder);
        let mut rejected: Vec<_> = woven.lines().filter(|it| it.starts_with("rejected ")).collect();
        if !rejected.is_empty() {
            folder.unpack(jar);
            let original = verify(&folder);
            rejected.retain(|it| !original.contains(it.split_inclusive(':').next().unwrap()));
        }
        self.broken.extend(rejected.iter().map(|it| format!("{}: {it}", jar.display())));
        for verdict in ["accepted", "unresolved", "rejected"] {
            let classes = woven.lines().filter(|line| line.starts_with(verdict)).count();
            *self.classes.entry(verdict.into()).or_default() += classes;
        }
        for (_, reason) in tally.skipped {
            *self.skipped_methods.entry(reason.to_string()).or_default() += 1;
        }
        (self.jars, self.woven_methods) = (self.jars + 1, self.woven_methods + tally.woven);
    }
}

#[test]
fn no_class_that_verifies_fails_once_it_is_woven() {
    let Some(jdk) = Jdk::find(25) else { return };
    let groups = env::var("JSCRIPT_JARS").unwrap_or("org.clojure:clojure:1.12.0".into());
    let (mut totals, mut seen) = (Totals::default(), Vec::new());
    for group in groups.split_whitespace() {
        let jars = jars_of(group);
        for jar in &jars {
            let name = jar.file_name().unwrap().to_owned();
            if !seen.contains(&name) {
                let others: Vec<_> = jars.iter().filter(|&other| other != jar).cloned().collect();
                totals.add(&jdk, jar, &others);
                seen.push(name);
            }
        }
        println!("After {group}: {totals:#?}");
    }
    assert_eq!(totals.broken, [""; 0]);
    assert!(totals.classes["accepted"] > totals.classes["unresolved"], "{totals:?}");
}
