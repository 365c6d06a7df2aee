//! The script library: lookup, imports, `list`, `show`, `add` and `remove`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use jscript_harness::{Finished, Jdk, Process, Report, Trace, binary};
use tempfile::TempDir;

/// A user with a working folder and a library of their own.
struct User {
    folder: TempDir,
    search_path: &'static str,
}

impl User {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), search_path: "" }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn run(&self, command: &mut Command) -> Finished {
        command.current_dir(&self.folder).env("XDG_DATA_HOME", self.path("data"));
        Process::spawn(command.env("JSCRIPT_PATH", self.search_path)).wait()
    }

    fn jscript(&self, line: &str) -> Finished {
        self.run(Trace::jscript().args(line.split(' ')))
    }

    fn git(&self, line: &str) -> String {
        let identity = ["-C", "team", "-c", "user.name=test", "-c", "user.email=test@example.com"];
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(identity).args(line.split(' '));
        self.run(&mut git).success().stdout.trim().into()
    }

    /// The first line of the script that `name` finds.
    fn summary_of(&self, name: &str) -> String {
        self.jscript(&format!("show {name}")).success().stdout.lines().next().unwrap().into()
    }

    fn library(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        contents(&self.path("data/jscript/library"))
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            contents(&path).into_iter().chain([(path.clone(), fs::read(path).unwrap_or_default())])
        })
        .collect()
}

fn script(summary: &str) -> String {
    format!(
        "//! {summary}\nparam methods; /// What to count.\nmethod-entry(methods) {{ @calls = count(); }}\n"
    )
}

#[test]
fn every_bundled_script_is_listed_and_has_a_sample_and_a_copy_compiles() {
    let user = User::new();
    let list = user.jscript("list").success().stdout;
    assert!(!list.contains("(broken"), "{list}");
    let rows =
        list.lines().filter_map(|line| line.strip_prefix("  ")).filter(|row| !row.starts_with(' '));
    let names: Vec<_> = rows.map(|row| row.split_once("  ").expect("a summary").0).collect();
    assert!(names.contains(&"calltree") && names.contains(&"callgraph"), "{list}");
    for name in names {
        let shown = user.jscript(&format!("show {name}")).success().stdout;
        let is_command = |line: &str| line.starts_with("//!") && line.contains("jscript run ");
        assert!(shown.lines().any(is_command), "{name} has no sample run in its header");
        user.write("copy.rhai", &shown);
        let required =
            shown.lines().filter_map(|line| line.strip_prefix("//   ")?.split_once(" (required)"));
        let params: String = required.map(|(param, _)| format!(" {param}=a.B.c")).collect();
        user.jscript(&format!("check copy.rhai{params}")).success();
    }
}

#[test]
fn a_folder_is_added_run_with_its_modules_updated_and_removed() {
    let user = User::new();
    user.write(
        "team/hello.rhai",
        "//! Greets.\nimport \"lib/words\" as w;\nBEGIN { print(w::hello()); exit(); }",
    );
    user.write("team/lib/words.rhai", "fn hello() { \"hi\" }");
    user.write("team/count.rhai", &script("Counts."));
    user.write("team/notes.txt", "not a script");
    user.jscript("add team").success().says("count, hello");
    assert!(user.library().keys().all(|path| !path.ends_with("notes.txt")));
    let list = user.jscript("list").success().stdout;
    for expected in
        ["Counts.", "methods (required)", "jscript run count methods=... --pid N", "`team` from /"]
    {
        assert!(list.contains(expected), "no {expected} in {list}");
    }

    user.write("team/count.rhai", &script("Counts better."));
    assert_eq!(user.summary_of("count"), "//! Counts.");
    user.jscript("add team/").success();
    assert_eq!(user.summary_of("count.rhai"), "//! Counts better.");

    fs::remove_dir_all(user.path("team")).unwrap();
    let shop = Jdk::any().workload("Shop").start();
    let report = Report::from(
        user.jscript(&format!("run hello --pid {} --format json", shop.pid())).success(),
    );
    assert_eq!(report.prints(), ["hi"]);

    user.jscript("remove count").code(2).says("`jscript remove team` removes them all");
    user.jscript("remove calltree").code(2).says("bundled");
    user.jscript("remove team").success();
    assert_eq!(user.library(), BTreeMap::new());
    user.jscript("remove team").code(2).says("nothing called `team`");
    user.jscript("show caltree").code(2).says("did you mean `calltree`?");
}

#[test]
fn git_gives_the_revision_asked_for_and_the_commit_is_recorded() {
    let user = User::new();
    user.write("team/README", "");
    user.git("init --initial-branch=main");
    let commits = ["First.", "Second."].map(|summary| {
        user.write("team/scripts/count.rhai", &script(summary));
        user.git("add .");
        user.git("commit -m change");
        user.git("rev-parse HEAD")
    });
    user.git("tag v1 HEAD~");
    user.git("branch old HEAD~");
    let add = format!("add file://{}", user.path("team").display());

    user.jscript(&add).success().says(&commits[1][..12]);
    assert_eq!(user.summary_of("count"), "//! Second.");
    for revision in ["v1", "old", &commits[0][..8]] {
        user.jscript(&format!("{add} --rev {revision}")).success();
        assert_eq!(user.summary_of("count"), "//! First.");
    }
    assert!(user.jscript("list").stdout.contains(&commits[0][..12]));

    let before = user.library();
    user.jscript(&format!("{add} --rev v9")).code(2).says("no branch, tag or commit `v9`");
    user.jscript(&format!("{add}-gone")).code(2).says("git cannot fetch");
    assert_eq!(user.library(), before);
    user.jscript("remove count").success();
}

#[test]
fn a_failed_add_says_why_and_changes_nothing() {
    let user = User::new();
    user.write("team/count.rhai", &script("Counts."));
    user.jscript("add team").success();
    let before = user.library();

    user.write("secret.rhai", "const PASSWORD = 1;");
    user.write("team/wrong.rhai", "method-entyr(\"a.*\") { }");
    user.write("rival/count.rhai", &script("Rival."));
    user.write("elsewhere/team/other.rhai", &script("Same library name."));
    user.write("calltree.rhai", &script("Mine."));
    user.write("climbs/up.rhai", "import \"../secret\" as s; BEGIN { }");
    user.write(
        "absolute/root.rhai",
        &format!("import {:?} as s; BEGIN {{ }}", user.path("secret")),
    );
    user.write("module/util.rhai", "fn f() { nothing_has_this_name() }");
    user.write("empty/README", "");
    user.write("linked/README", "");
    symlink(user.path("secret.rhai"), user.path("linked/stolen.rhai")).unwrap();
    for (source, reason) in [
        ("team", "team/wrong.rhai:1:1"),
        ("rival", "`count` is already taken by the library `team`"),
        ("elsewhere/team", "`team` is already taken"),
        ("calltree.rhai", "`calltree` is already taken by the bundled scripts"),
        ("climbs", "leads out of its folder"),
        ("absolute", "leads out of its folder"),
        ("linked", "`stolen.rhai` leads out of its folder"),
        ("module", "nothing_has_this_name"),
        ("empty", "has no .rhai file"),
        ("nowhere", "is not a file, a folder or a git URL"),
    ] {
        user.jscript(&format!("add {source}")).code(2).says(reason);
        assert_eq!(user.library(), before, "after {source}");
    }
}

#[test]
fn jscript_path_comes_first_and_what_it_hides_is_reported() {
    let mut user = User::new();
    user.write("count.rhai", &script("Added."));
    user.jscript("add count.rhai").success();
    fs::remove_file(user.path("count.rhai")).unwrap();
    user.write("one/count.rhai", &script("First on the path."));
    user.write("two/count.rhai", &script("Second on the path."));
    user.write("two/calltree.rhai", &script("My own."));
    user.search_path = "missing:one:two";

    assert_eq!(user.summary_of("count"), "//! First on the path.");
    assert_eq!(user.summary_of("calltree"), "//! My own.");
    user.jscript("check count methods=a.B")
        .success()
        .says("in two (JSCRIPT_PATH)")
        .says("the library `count`");
    user.jscript("check methods=a.B calltree")
        .success()
        .says("hides `calltree` of the bundled scripts");
    assert_eq!(user.jscript("list").stdout.matches("(hidden by").count(), 3);
}

#[test]
fn a_script_with_a_shebang_runs_by_itself() {
    let user = User::new();
    let body = "param word = \"\";\nBEGIN { print(word); exit(7); }";
    user.write("say", &format!("#!/usr/bin/env -S jscript run\n//! Says a word.\n{body}"));
    fs::set_permissions(user.path("say"), fs::Permissions::from_mode(0o755)).unwrap();
    let shop = Jdk::any().workload("Shop").start();
    let mut shell = Command::new("/bin/sh");
    shell
        .env("PATH", binary().parent().unwrap())
        .arg("-c")
        .arg(format!("./say word=hello --pid {}", shop.pid()));
    assert_eq!(user.run(&mut shell).code(7).stdout, "hello\n");
}
