//! A JVM in which misusing memory or JNI cannot pass unseen. It has no other agent, since a second
//! JVMTI environment hides faults in the life of ours.

use jscript_harness::{Jvm, Launch};
use tempfile::TempDir;

use super::witness::compile;

pub struct Poisoned {
    pub jvm: Jvm,
    _folder: TempDir,
}

impl Poisoned {
    pub fn start(launch: Launch) -> Self {
        let folder = TempDir::new().unwrap();
        let report = std::env::temp_dir().join("hs_err_pid%p.log");
        let launch = launch
            .flag("-Xcheck:jni")
            .flag("-XX:+IgnoreUnrecognizedVMOptions")
            .flag("-XX:+EnableDynamicAgentLoading")
            .flag(format!("-XX:ErrorFile={}", report.display()));
        let jvm = Jvm::start(launch.command().env("LD_PRELOAD", compile("poison", folder.path())));
        Poisoned { jvm, _folder: folder }
    }

    /// Has the target check itself.
    #[track_caller]
    pub fn round(&mut self) {
        assert_eq!(self.jvm.round().checksum, 0, "wrong answers\n{}", self.jvm.process.stderr());
    }

    /// Asserts that it ends well, and that neither check had anything to say.
    #[track_caller]
    pub fn quit(self) {
        let ended = self.jvm.quit();
        assert_eq!(ended.stderr, "freed memory is intact\n");
        // JDK 8's launcher earns a warning of its own, before the program starts.
        let mut since_ready = ended.stdout.lines().skip_while(|line| !line.starts_with("ready "));
        assert!(since_ready.next().is_some());
        assert!(since_ready.all(|line| line.starts_with("done ")), "{}", ended.stdout);
    }
}
