//! The JDKs installed here.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use crate::{Finished, Process, cache, cannot_run};

/// One installed JDK.
#[derive(Clone, Debug)]
pub struct Jdk {
    pub version: u32,
    pub home: PathBuf,
}

impl Jdk {
    /// The releases with long-term support.
    pub const VERSIONS: [u32; 5] = [8, 11, 17, 21, 25];

    /// One that is newer than any that the agent knows. It has only `java`.
    pub fn newer() -> Option<Self> {
        let found = (Self::VERSIONS[Self::VERSIONS.len() - 1] + 1..100).find_map(Self::installed);
        if found.is_none() {
            cannot_run("no JDK newer than those that the agent knows (run tests/setup)");
        }
        found
    }

    /// `$JSCRIPT_ONLY_JDK` stands in for whichever versions a test lists, and rules out any other.
    fn only() -> Option<Self> {
        let version = env::var("JSCRIPT_ONLY_JDK").ok()?;
        Some(version.parse().ok().and_then(Self::installed).expect("JSCRIPT_ONLY_JDK is installed"))
    }

    /// Looks in `$JSCRIPT_JDK_<version>`, `/usr/lib/jvm` and the cache. Absence is reported by [`cannot_run`].
    pub fn find(version: u32) -> Option<Self> {
        if let Some(only) = Self::only() {
            return (only.version == version).then_some(only);
        }
        let found = Self::installed(version);
        if found.is_none() {
            cannot_run(&format!(
                "no JDK {version} (run tests/setup, or set JSCRIPT_JDK_{version})"
            ));
        }
        found
    }

    /// Those of `versions` that [`Jdk::find`] finds.
    pub fn each(versions: &[u32]) -> Vec<Self> {
        let listed = || versions.iter().copied().filter_map(Self::find).collect();
        Self::only().map_or_else(listed, |only| vec![only])
    }

    /// Every supported JDK that [`Jdk::find`] finds.
    pub fn all() -> Vec<Self> {
        Self::each(&Self::VERSIONS)
    }

    /// A JDK for a test that does not care which: 17 or later.
    pub fn any() -> Self {
        Self::only()
            .or_else(|| Self::at_least(17))
            .expect("the tests need JDK 17, 21 or 25 (run tests/setup)")
    }

    pub(crate) fn at_least(version: u32) -> Option<Self> {
        Self::VERSIONS.into_iter().filter(|&known| known >= version).find_map(Self::installed)
    }

    fn installed(version: u32) -> Option<Self> {
        if let Some(home) = env::var_os(format!("JSCRIPT_JDK_{version}")) {
            return Some(Self { version, home: home.into() });
        }
        let system =
            fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|entry| entry.path());
        let conda = cache().join(format!("jdk-{version}"));
        system
            .filter(|home| release_of(home) == Some(version) && home.join("bin/javac").is_file())
            .chain([conda.join("lib/jvm"), conda])
            .find(|home| home.join("bin/java").is_file())
            .map(|home| Self { version, home })
    }

    /// A program of this JDK, such as `java` or `jstat`.
    pub fn program(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// A command for [`Jdk::program`], free of the options that the environment would add.
    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.program(name));
        command
            .env_remove("JAVA_TOOL_OPTIONS")
            .env_remove("JDK_JAVA_OPTIONS")
            .env_remove("_JAVA_OPTIONS");
        command
    }

    /// Sends a diagnostic command to a JVM.
    pub fn jcmd(&self, pid: u32, command: &[&str]) -> Finished {
        let mut jcmd = self.command("jcmd");
        jcmd.args(["-J-XX:TieredStopAtLevel=1", &pid.to_string()]).args(command);
        Process::spawn(&mut jcmd).wait()
    }

    /// JDK 8 as a command that runs on a real glibc 2.17. `scratch` is an empty folder that must outlive it.
    pub fn java_on_old_glibc(scratch: &Path) -> Option<Command> {
        let jdk = Self::find(8)?;
        let glibc =
            cache().join(format!("sysroot/{}-conda-linux-gnu/sysroot/lib64", env::consts::ARCH));
        if !glibc.exists() {
            cannot_run("no glibc 2.17 (run tests/setup)");
            return None;
        }
        // The launcher finds its JDK from the running program, which is now the old dynamic linker.
        let linker = scratch.join("bin/ld.so");
        fs::create_dir(scratch.join("bin")).expect("create a folder");
        Process::spawn(Command::new("cp").arg(glibc.join("ld-2.17.so")).arg(&linker))
            .wait()
            .success();
        for part in ["jre", "lib"] {
            symlink(jdk.home.join(part), scratch.join(part)).expect("make a link");
        }
        let libraries =
            env::join_paths([glibc, cache().join("libgcc/lib")]).expect("paths without colons");
        let mut command = Command::new(linker);
        command.arg("--library-path").arg(libraries).arg(jdk.program("java"));
        Some(command)
    }
}

impl fmt::Display for Jdk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "JDK {}", self.version)
    }
}

fn release_of(home: &Path) -> Option<u32> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version
        .strip_prefix("1.")
        .unwrap_or(version)
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
