//! Compiles the folders of `tests/java`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::machine::cached;
use crate::{Jdk, Process, cannot_run, jar, repository};

const FLAGS: [&str; 6] =
    ["-g", "-Xlint:all,-options,-path", "-Werror", "-proc:none", "-encoding", "UTF-8"];

/// A compiled folder of `tests/java`.
///
/// - Sources are Java 8, unless the file's name ends in a later version, as `Crowd21.java` does.
/// - A `jars.txt` in the folder lists Maven coordinates, one a line, for its class path.
/// - Every folder may use `work.Driver`, which speaks the protocol of [`crate::Jvm`].
#[derive(Clone, Debug)]
pub struct Classes {
    /// Where the class files are.
    pub folder: PathBuf,
    /// What else they need on the class path.
    pub dependencies: Vec<PathBuf>,
}

impl Classes {
    /// Compiles `tests/java/<name>`, unless the cache holds the same sources compiled.
    pub fn of(name: &str) -> Self {
        let source_folder = repository().join("tests/java").join(name);
        let jars = fs::read_to_string(source_folder.join("jars.txt")).unwrap_or_default();
        let mut dependencies: Vec<_> = jars
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(jar)
            .collect();
        if name != "work" {
            dependencies.push(Self::of("work").folder);
        }

        let mut by_release = BTreeMap::<u32, Vec<PathBuf>>::new();
        for source in sources_below(&source_folder) {
            by_release.entry(release_of(&source)).or_default().push(source);
        }
        let mut hasher = DefaultHasher::new();
        let mut passes = Vec::new();
        for (release, sources) in by_release {
            let Some(jdk) = Jdk::at_least(release.max(17)) else {
                cannot_run(&format!("no JDK compiles {sources:?}"));
                continue;
            };
            (FLAGS, jdk.version, &dependencies).hash(&mut hasher);
            for source in &sources {
                (source.file_name(), fs::read(source).expect("read a Java source"))
                    .hash(&mut hasher);
            }
            passes.push((jdk, release, sources));
        }

        let folder = cached(&format!("classes/{name}-{:016x}", hasher.finish()), |output| {
            let class_path =
                Self { folder: output.into(), dependencies: dependencies.clone() }.class_path();
            for (jdk, release, sources) in passes {
                let mut javac = jdk.command("javac");
                javac
                    .arg("-J-XX:TieredStopAtLevel=1")
                    .args(FLAGS)
                    .arg(format!("--release={release}"));
                javac.arg("-cp").arg(&class_path).arg("-d").arg(output).args(sources);
                Process::spawn(&mut javac).wait().success();
            }
        });
        Self { folder, dependencies }
    }

    /// The value for `-cp`.
    pub fn class_path(&self) -> OsString {
        env::join_paths([&self.folder].into_iter().chain(&self.dependencies))
            .expect("paths without colons")
    }
}

fn sources_below(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut sources = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            sources.extend(sources_below(&path));
        } else if path.extension().is_some_and(|extension| extension == "java") {
            sources.push(path);
        }
    }
    sources.sort();
    sources
}

fn release_of(source: &Path) -> u32 {
    let name = source.to_string_lossy();
    Jdk::VERSIONS
        .into_iter()
        .find(|version| name.ends_with(&format!("{version}.java")))
        .unwrap_or(8)
}
