//! Each way to install gives a jscript that does the main job, far from the checkout and with no JDK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use jscript_harness::{
    Classes, Finished, Jdk, Jvm, Process, Trace, Truth, is_root, repository, tool,
};

/// Runs a build, which may take many minutes, and gives its standard output.
fn build(command: &mut Command) -> String {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

fn package(kind: &str) -> PathBuf {
    repository()
        .join(build(Command::new(repository().join("packaging/build")).arg(kind)).trim_end())
}

fn run(command: &mut Command) -> Finished {
    Process::spawn(command).wait().success()
}

/// `program` with an empty environment, in a mount namespace where the checkout and its builds are gone.
fn installed(program: &Path) -> Command {
    let mut command = Command::new("unshare");
    command.args([
        "--mount",
        "sh",
        "-ec",
        r#"mount -t tmpfs none "$0"; exec env -i PATH=/absent "$@""#,
    ]);
    command.arg(repository()).arg(program).current_dir("/");
    command
}

fn assert_does_the_main_job(program: &Path, mut shop: Jvm) {
    let mut command = if is_root() { installed(program) } else { Command::new(program) };
    command.args(["run", "calltree.rhai", "--format=json", "--pid", &shop.pid().to_string()]);
    let trace = Trace::start(&mut command);
    shop.round();
    assert_eq!(
        trace.stop().exact().aggregation("calls").edges(),
        Truth::of("Shop").counts("edges")
    );
    shop.quit();
}

fn assert_traces_on_old_glibc(program: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    let Some(mut java) = Jdk::java_on_old_glibc(scratch.path()) else { return };
    let shop = Jvm::start(java.arg("-cp").arg(Classes::of("work").class_path()).arg("work.Shop"));
    assert!(
        fs::read_to_string(format!("/proc/{}/maps", shop.pid())).unwrap().contains("libc-2.17.so")
    );
    assert_does_the_main_job(program, shop);
}

fn assert_sees_system_calls(program: &Path) {
    if !is_root() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let flood = Jdk::any().target("kernel.Flood").arg(100);
    let mut jvm = flood.arg(folder.path().join("flood").display()).start();
    let mut command = installed(program);
    command.args(["run", "syscalls", "root=Flood.pour", "names=write", "--format=json", "--pid"]);
    let trace = Trace::start(command.arg(jvm.pid().to_string()));
    jvm.round();
    assert_eq!(trace.stop().exact().aggregation("syscalls").total(), 100);
}

#[test]
fn tarball() {
    let prefix = tempfile::tempdir().unwrap();
    run(Command::new("tar")
        .arg("-xf")
        .arg(package("tarball"))
        .arg("--strip-components=1")
        .current_dir(&prefix));
    let program = prefix.path().join("bin/jscript");
    assert_does_the_main_job(&program, Jdk::any().workload("Shop").start());
    assert_traces_on_old_glibc(&program);
    assert_sees_system_calls(&program);

    let Some(man) = tool("man") else { return };
    let page =
        run(Command::new(man).arg("-M").arg(prefix.path().join("share/man")).arg("jscript-run"))
            .stdout;
    assert!(page.contains("--lossless") && page.contains("jscript run calltree"), "{page}");
    let complete = r#"source "$0"; COMP_WORDS=(jscript run --lis); COMP_CWORD=2; _jscript jscript --lis run; echo "${COMPREPLY[@]}""#;
    let completions = prefix.path().join("share/bash-completion/completions/jscript");
    assert_eq!(
        run(Command::new("bash").args(["-c", complete]).arg(completions)).stdout,
        "--listen\n"
    );
}

#[test]
fn deb() {
    let Some(apt) = tool("apt-get") else { return };
    let deb = package("deb");
    run(Command::new(apt).args(["install", "--simulate"]).arg(&deb));

    let root = tempfile::tempdir().unwrap();
    let dpkg = || {
        let mut dpkg = Command::new("dpkg");
        dpkg.arg("--root")
            .arg(root.path())
            .args(["--force-depends,not-root,bad-path", "--log=/dev/null"]);
        dpkg
    };
    run(dpkg().arg("--install").arg(&deb));
    for file in [
        "man/man1/jscript.1.gz",
        "zsh/vendor-completions/_jscript",
        "fish/vendor_completions.d/jscript.fish",
    ] {
        assert!(root.path().join("usr/share").join(file).is_file(), "no {file}");
    }
    let program = root.path().join("usr/bin/jscript");
    assert_does_the_main_job(&program, Jdk::any().workload("Shop").start());
    assert_traces_on_old_glibc(&program);
    assert_sees_system_calls(&program);
    run(dpkg().args(["--remove", "jscript"]));
    assert!(!program.exists());
}

/// This installs the last commit, not the working tree. Cargo removes its build folder afterwards.
#[test]
fn cargo_install() {
    let root = tempfile::tempdir().unwrap();
    let url = format!("file://{}", repository().display());
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["install", "--locked", "--git", &url, "jscript", "--root"]).arg(root.path());
    build(cargo.current_dir(&root).env_remove("CARGO_TARGET_DIR"));
    assert_does_the_main_job(&root.path().join("bin/jscript"), Jdk::any().workload("Shop").start());
}
