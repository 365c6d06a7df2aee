//! Jars, by their Maven coordinates.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::machine::{cached, lock};
use crate::{Jdk, Process};

/// The jar `group:artifact:version[:jar:classifier]`, without its dependencies. `mvn` fetches it once.
pub fn jar(coordinates: &str) -> PathBuf {
    let folder = cached(&format!("jars/{}", coordinates.replace(':', "_")), |folder| {
        fetch(folder, "copy", &format!("-Dartifact={coordinates}"));
    });
    jars_in(&folder).pop().unwrap_or_else(|| panic!("mvn fetched nothing for {coordinates}"))
}

/// The jars `group:artifact:version`, with spaces between, and all that they depend on.
pub fn with_dependencies(coordinates: &str) -> Vec<PathBuf> {
    let name = match coordinates.split_once(' ') {
        Some((first, rest)) => {
            format!("{first}_{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(rest))
        }
        None => coordinates.into(),
    };
    let folder = cached(&format!("jars/all_{}", name.replace(':', "_")), |folder| {
        let dependency = |one: &str| {
            let tags = ["groupId", "artifactId", "version"].into_iter().zip(one.split(':'));
            let tags: String = tags.map(|(tag, value)| format!("<{tag}>{value}</{tag}>")).collect();
            format!("<dependency>{tags}</dependency>")
        };
        let wanted: String = coordinates.split_whitespace().map(dependency).collect();
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion>\
             <groupId>tests</groupId><artifactId>tests</artifactId><version>1</version>\
             <dependencies>{wanted}</dependencies></project>"
        );
        fs::write(folder.join("pom.xml"), pom).expect("write a POM");
        fetch(folder, "copy-dependencies", "-DincludeScope=runtime");
    });
    jars_in(&folder)
}

/// The native library of async-profiler, a peer.
pub fn async_profiler() -> PathBuf {
    let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let library = format!("linux-{machine}/libasyncProfiler.so");
    let folder = cached("jars/async-profiler-4.6", |folder| {
        let mut extract = Jdk::any().command("jar");
        extract.arg("xf").arg(jar("tools.profiler:async-profiler:4.6")).arg(&library);
        Process::spawn(extract.current_dir(folder)).wait().success();
    });
    folder.join(library)
}

fn fetch(folder: &Path, goal: &str, option: &str) {
    // Maven's own repository is not safe for two writers.
    let _alone = lock("maven");
    let mut mvn = Command::new("mvn");
    mvn.args(["--batch-mode", "--quiet"])
        .arg(format!("org.apache.maven.plugins:maven-dependency-plugin:3.6.1:{goal}"))
        .arg(option)
        .arg(format!("-DoutputDirectory={}", folder.display()))
        .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
        .current_dir(folder);
    Process::spawn(&mut mvn).wait().success();
}

fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut jars: Vec<_> = files.filter(|file| !file.ends_with("pom.xml")).collect();
    jars.sort();
    jars
}
