//! Compiles the folders of `tests/java`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::machine::cached;
use crate::maven::with_dependencies;
use crate::{Jdk, Process, cannot_run, jar, repository};

const FLAGS: [&str; 6] =
    ["-g", "-Xlint:all,-options,-path", "-Werror", "-proc:none", "-encoding", "UTF-8"];
const KOTLIN_COMPILER: &str = "org.jetbrains.kotlin:kotlin-compiler:2.0.21";

/// A compiled folder of `tests/java`.
///
/// - Sources are Java 8, unless the file's or the folder's name ends in a later version, as
///   `Crowd21.java` does. Those in Kotlin make a module of the folder's name.
/// - A `jars.txt` in the folder lists Maven coordinates, one a line, for its class path. After a `+`
///   they bring their dependencies, and a line may have several.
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
            .flat_map(|line| {
                line.strip_prefix('+').map_or_else(|| vec![jar(line)], with_dependencies)
            })
            .collect();
        if name != "work" {
            dependencies.push(Self::of("work").folder);
        }

        let mut by_release = BTreeMap::<u32, Vec<PathBuf>>::new();
        for source in sources_below(&source_folder, "java") {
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
        let in_kotlin = sources_below(&source_folder, "kt");
        for source in &in_kotlin {
            (KOTLIN_COMPILER, fs::read(source).expect("read a Kotlin source")).hash(&mut hasher);
        }

        let folder = cached(&format!("classes/{name}-{:016x}", hasher.finish()), |output| {
            let class_path =
                Self { folder: output.into(), dependencies: dependencies.clone() }.class_path();
            if !in_kotlin.is_empty() {
                compile_kotlin(name, &in_kotlin, &class_path, output);
            }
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

fn compile_kotlin(module: &str, sources: &[PathBuf], class_path: &OsStr, output: &Path) {
    let compiler =
        env::join_paths(with_dependencies(KOTLIN_COMPILER)).expect("paths without colons");
    let mut java = Jdk::any().command("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(compiler);
    java.args(["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"]);
    java.args(["-module-name", module, "-cp"]).arg(class_path).arg("-d").arg(output).args(sources);
    Process::spawn(&mut java).wait().success();
}

fn sources_below(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut sources = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            sources.extend(sources_below(&path, wanted));
        } else if path.extension().is_some_and(|extension| extension == wanted) {
            sources.push(path);
        }
    }
    sources.sort();
    sources
}

fn release_of(source: &Path) -> u32 {
    let names = [source.file_stem(), source.parent().and_then(Path::file_name)];
    let names = names.map(|name| name.unwrap_or_default().to_string_lossy());
    Jdk::VERSIONS
        .into_iter()
        .find(|version| names.iter().any(|name| name.ends_with(&version.to_string())))
        .unwrap_or(8)
}
