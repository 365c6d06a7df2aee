//! Jars, by their Maven coordinates.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::Process;
use crate::machine::{cached, lock};

/// The jar `group:artifact:version[:jar:classifier]`, without its dependencies. `mvn` fetches it once.
pub fn jar(coordinates: &str) -> PathBuf {
    let folder = cached(&format!("jars/{}", coordinates.replace(':', "_")), |folder| {
        // Maven's own repository is not safe for two writers.
        let _alone = lock("maven");
        let mut mvn = Command::new("mvn");
        mvn.args([
            "--batch-mode",
            "--quiet",
            "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy",
        ])
        .arg(format!("-Dartifact={coordinates}"))
        .arg(format!("-DoutputDirectory={}", folder.display()))
        .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
        .current_dir(folder);
        Process::spawn(&mut mvn).wait().success();
    });
    let first = fs::read_dir(folder).ok().and_then(|mut entries| entries.next()?.ok());
    first.unwrap_or_else(|| panic!("mvn fetched nothing for {coordinates}")).path()
}
