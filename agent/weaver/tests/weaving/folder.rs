//! A temporary folder of class files: filled, woven in place, then run or verified.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jscript_harness::{Classes, Jdk, Process};
use jscript_weaver::{Advice, ClassFile, Error, weave};
use tempfile::TempDir;

pub struct Folder(TempDir);

#[derive(Debug, Default)]
pub struct Tally {
    pub woven: usize,
    pub skipped: Vec<(String, Error)>,
}

/// A compiled class of `tests/java/weaving`.
pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Classes::of("weaving").folder.join(format!("weaving/{name}.class"))).unwrap()
}

pub fn output(command: &mut Command) -> String {
    Process::spawn(command).wait().success().stdout
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn of_fixtures(names: &[&str]) -> Self {
        let folder = Self::new();
        names.iter().for_each(|name| folder.add(&fixture(name)));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn add(&self, class: &[u8]) {
        let file = self.path().join(format!("{}.class", ClassFile::parse(class).unwrap().name()));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, class).unwrap();
    }

    pub fn unpack(&self, jar: &Path) {
        let mut unzip = Jdk::any().command("jar");
        unzip.args(["-J-XX:TieredStopAtLevel=1", "xf"]).arg(jar);
        output(unzip.current_dir(self.path()));
    }

    pub fn class_files(&self) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![self.path().to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension == "class") {
                    files.push(path);
                }
            }
        }
        files
    }

    pub fn weave(&self, helper: &str, advice: &mut dyn Advice) -> Tally {
        let mut tally = Tally::default();
        for file in self.class_files() {
            let bytes = fs::read(&file).unwrap();
            let class = ClassFile::parse(&bytes).unwrap();
            let result = weave(&class, helper, advice).unwrap();
            tally.woven += result.woven.len();
            for (index, error) in result.skipped {
                let name = format!("{}.{}", class.name(), class.methods()[index].name);
                tally.skipped.push((name, error));
            }
            if let Some(bytes) = result.bytes {
                fs::write(file, bytes).unwrap();
            }
        }
        tally
    }

    /// `java`, with these classes in front of the fixtures.
    pub fn java(&self, jdk: &Jdk) -> Command {
        self.java_with(jdk, &[])
    }

    /// The same with libraries behind them.
    pub fn java_with(&self, jdk: &Jdk, libraries: &[PathBuf]) -> Command {
        let own = [self.path().to_owned(), Classes::of("weaving").folder];
        let mut java = jdk.command("java");
        java.arg("-cp").arg(std::env::join_paths(own.iter().chain(libraries)).unwrap());
        java
    }

    /// What `weaving.Cases` prints for these methods, its lines joined by commas.
    pub fn run(&self, jdk: &Jdk, methods: &[&str]) -> String {
        let printed = output(self.java(jdk).arg("weaving.Cases").args(methods));
        printed.lines().collect::<Vec<_>>().join(", ")
    }
}
