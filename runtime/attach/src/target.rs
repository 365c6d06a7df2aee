//! A HotSpot JVM, as seen from outside.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use crate::error::failed_to;
use crate::perf_data::PerfData;
use crate::process::{Process, Thread};
use crate::root::Root;
use crate::{Cause, options, socket};

/// How long a new process may take to become a JVM, and a JVM without counters is left to start.
pub const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Target {
    pub process: Process,
    pub root: Root,
    perf_data: Option<PerfData>,
}

impl Target {
    pub fn of(process: Process) -> Result<Self, Cause> {
        if process.library(|name| name.starts_with("libj9vm")).is_some() {
            return Err(Cause::OpenJ9);
        }
        if process.libjvm().is_none() {
            return Err(Cause::NotJvm(process.name));
        }
        let root = Root::of(&process)?;
        Ok(Self { perf_data: PerfData::read(&process, &root), process, root })
    }

    pub fn has_started(&self) -> bool {
        if let Some(counters) = &self.perf_data {
            return counters.number("sun.rt.createVmEndTime").is_some_and(|time| time != 0);
        }
        self.process.age() > GRACE
            && (self.has_thread("Service Thread") || self.may_not_name_threads())
    }

    pub fn has_thread(&self, name: &str) -> bool {
        self.thread(name).is_some()
    }

    pub fn thread(&self, name: &str) -> Option<Thread> {
        self.process.threads().into_iter().find(|thread| thread.is_named(name))
    }

    pub fn has_counters(&self) -> bool {
        self.perf_data.is_some()
    }

    /// Early updates of Java 8 leave every thread with the process's name.
    pub fn may_not_name_threads(&self) -> bool {
        let threads = self.process.threads();
        threads.len() > 4 && threads.iter().all(|thread| thread.name == self.process.name)
    }

    pub fn attach_is_disabled(&self) -> bool {
        match self.counter("sun.rt.jvmCapabilities") {
            Some(capabilities) => capabilities.starts_with('0'),
            None => options::flag_is_on(&self.process, &self.root, "DisableAttachMechanism"),
        }
    }

    /// Such as `1.8.0_472` or `21.0.2`.
    pub fn version(&self) -> Option<String> {
        self.counter("java.property.java.version").or_else(|| {
            let mut homes = self.process.libjvm()?.ancestors().skip(3).take(3);
            let release =
                String::from_utf8(homes.find_map(|home| self.root.read(&home.join("release")))?)
                    .ok()?;
            Some(
                release
                    .lines()
                    .find_map(|line| line.strip_prefix("JAVA_VERSION="))?
                    .trim_matches('"')
                    .into(),
            )
        })
    }

    /// The version's numbers, without the `1.` of Java 8 and earlier. Empty if unknown.
    pub fn version_numbers(&self) -> Vec<u32> {
        let version = self.version().unwrap_or_default();
        let numbers =
            version.strip_prefix("1.").unwrap_or(&version).split(|c: char| !c.is_ascii_digit());
        numbers.map_while(|number| number.parse().ok()).collect()
    }

    /// The main class or jar, and its arguments.
    pub fn command(&self) -> String {
        let published = self.counter("sun.rt.javaCommand").filter(|command| !command.is_empty());
        published.unwrap_or_else(|| options::application(&self.process.arguments()).join(" "))
    }

    fn counter(&self, name: &str) -> Option<String> {
        self.perf_data.as_ref()?.text(name)
    }

    /// Connects to a socket of this very process; `None` if nothing listens at `path`.
    pub fn connect(&self, path: &Path) -> Result<Option<UnixStream>, Cause> {
        match self
            .root
            .as_owner(|owner| socket::connect(owner, path))?
            .map_err(failed_to("connect to it"))?
        {
            Some((_, listener)) if listener != self.process.pid => {
                Err(Cause::Impostor(path.into()))
            }
            found => Ok(found.map(|(stream, _)| stream)),
        }
    }
}
