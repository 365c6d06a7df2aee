//! The command line: mistakes, the ways a trace ends, and launching.

use std::process::Command;
use std::{env, fs};

use jscript_harness::{Jdk, Process, Report, Signal, Trace, Truth, binary, jscript, repository};

use crate::attach::{CHECKOUTS, assert_undisturbed, checkouts};

#[test]
fn help_leads_with_examples() {
    for args in [&["--help"][..], &["run", "--help"]] {
        let help = jscript(args).success().stdout;
        assert_eq!(help.lines().nth(2), Some("Examples:"), "{help}");
    }
}

#[test]
fn a_wrong_call_is_explained_before_the_jvm_is_touched() {
    let shop = Jdk::any().workload("Shop").start();
    let pid = shop.pid().to_string();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let cases: [(&[&str], &str); 17] = [
        (&["-e", r#"method-entyr("a.*") { }"#], "did you mean `method-entry`"),
        (&["caltree"], "did you mean `calltree`"),
        (&["./absent.rhai"], "cannot read ./absent.rhai"),
        (&["/"], "cannot read /"),
        (&["/dev/zero"], "too large"),
        (&[], "give a script"),
        (&["calltree", "dept=3"], "depth"),
        (&["calltree", "depth=deep"], "not an integer"),
        (&["calltree", "depth", "3"], "params are written name=value"),
        (&["calltree", "--for", "10"], "such as 500ms"),
        (&["calltree", "--budget", "2"], "such as 2%"),
        (&["calltree", "--format", "xml"], "the formats are"),
        (&["calltree", "--format", "csv"], "can be written as"),
        (&["calltree", "-o", "/absent/tree.txt"], "cannot write to /absent/tree.txt"),
        (&["calltree", "--listen", &port], "cannot listen on 127.0.0.1"),
        (&["calltree", "--pid", "java"], "a pid is a positive number"),
        (&["calltree", "--name", "Shop"], "cannot be used with"),
    ];
    for (args, message) in cases {
        let finished = Process::spawn(Trace::command(args).args(["--pid", &pid])).wait();
        assert_eq!(finished.code(2).says(message).stdout, "", "{args:?}");
    }
    jscript(&["run", "calltree"]).code(2).says("nothing to trace");
    assert!(!fs::read_to_string(format!("/proc/{pid}/maps")).unwrap().contains("libjscript"));
    assert_undisturbed(shop);
}

#[test]
fn a_pattern_that_matches_nothing_gets_near_names() {
    let shop = Jdk::any().workload("Shop").start();
    let report =
        shop.trace(&["-e", r#"method-entry("work.Shop.chekout") { @ = count(); }"#]).stop();
    let warning = report.stderr.split_once("warning").expect("a warning").1;
    assert!(
        warning.contains("work.Shop.chekout") && warning.contains("work.Shop.checkout"),
        "{warning}"
    );
}

#[test]
fn however_a_trace_ends_the_whole_result_is_written() {
    let calls = |report: Report| report.exact().aggregation("calls").calls();
    let mut shop = Jdk::any().workload("Shop").start();
    let mut traces = [(); 3].map(|()| shop.trace(&["calltree"]));
    shop.round();
    traces[0].process.signal(Signal::INT);
    traces[1].process.signal(Signal::TERM);
    let [interrupted, terminated, outliving] = traces;
    assert_eq!(calls(interrupted.wait()), Truth::of("Shop").counts("calls"));
    assert_eq!(calls(terminated.wait()), Truth::of("Shop").counts("calls"));

    let timed = shop.trace(&["-e", r#"END { print("end"); }"#, "--for", "10ms"]);
    assert_eq!(timed.wait().prints(), ["end"]);

    shop.quit();
    assert_eq!(calls(outliving.wait()), Truth::of("Shop").counts("calls"));
}

#[test]
fn a_launched_jvm_is_traced_from_its_first_class_and_writes_to_standard_error() {
    let script = r#"method-entry("work.Shop.main, work.Shop.checkout") { @ = count(); }"#;
    for (version, wrapper) in [(8, &[][..]), (25, &[]), (17, &["sh", "-c", "\"$@\"; exit 0", "sh"])]
    {
        let Some(jdk) = Jdk::find(version) else { continue };
        let mut command = Trace::command(&["-e", script, "--format=json", "--"]);
        let mut trace =
            Trace::start(command.args(wrapper).args(jdk.workload("Shop").command_line()));
        trace.process.send("go");
        let report = trace.wait();
        assert!(report.stderr.contains(&format!("done {}", Truth::of("Shop").checksum().unwrap())));
        assert_eq!(checkouts(report), 1 + 1000, "{jdk}");
    }
}

#[test]
fn a_command_that_starts_no_jvm_is_a_clear_error() {
    let launch = |command: &[&str]| {
        Process::spawn(Trace::command(&CHECKOUTS).arg("--").args(command)).wait().code(1)
    };
    launch(&["/absent/java"]).says("cannot trace `/absent/java`: cannot start it");
    launch(&["true"]).says("it ended before tracing began");
    let java = Jdk::any().program("java");
    launch(&[java.to_str().unwrap(), "-Xnonsense"])
        .says("Unrecognized option")
        .says("it ended before tracing began");
}

#[test]
fn the_demo_finds_the_oven_and_prints_its_call_tree() {
    let path = format!("{}:{}", Jdk::any().home.join("bin").display(), env::var("PATH").unwrap());
    let demo = |args: &[&str]| {
        let mut demo = Command::new(repository().join("demo/run"));
        demo.args(args).env("JSCRIPT_BIN", binary()).env("PATH", &path);
        Process::spawn(&mut demo).wait().success().stdout
    };
    let found = demo(&[]);
    assert!(found.contains("is in demo.Bakery$Oven.") && found.contains("Oven.reheat"), "{found}");
    let tree = demo(&["calltree"]);
    for (method, calls) in [
        ("serve", "200"),
        ("laminate", "100"),
        ("fold", "2,700"),
        ("fold", "2,400"),
        ("reheat", "4"),
    ] {
        let is_its_row =
            |row: &str| row.contains(method) && row.split_whitespace().any(|cell| cell == calls);
        assert!(tree.lines().any(is_its_row), "no {calls} calls of {method} in\n{tree}");
    }
}

#[test]
fn a_launched_command_that_fails_before_any_probe_fires_spares_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out.txt");
    let run = |script: &[&str], shell: &str, java: &jscript_harness::Launch| {
        std::fs::write(&file, "old").unwrap();
        let mut command = Trace::command(script);
        command.arg("-o").arg(&file).arg("--");
        if !shell.is_empty() {
            command.args(["sh", "-c", shell, "sh"]);
        }
        let finished = Process::spawn(command.args(java.command_line())).wait();
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
        (finished, std::fs::read_to_string(&file).unwrap())
    };
    let (missing, shop) = (Jdk::any().target("work.Missing"), Jdk::any().workload("Shop"));
    let never = ["-e", r#"BEGIN { print(1); } method-entry("Shop.checkout") { @ = count(); }"#];
    let failing = r#""$@"; exit 3"#;
    for (script, shell, java) in [(&["calltree"][..], "", &missing), (&never, failing, &shop)] {
        let (finished, text) = run(script, shell, java);
        finished.code(1).says("before any probe fired").says("out.txt is left as it was");
        assert_eq!(text, "old");
    }

    // Nothing is an answer from a command that succeeds, and so is anything from one that fails.
    let (finished, text) = run(&never, "", &shop);
    assert!(text.contains("(no events)"), "{text}");
    finished.success();
    for action in ["@ = count();", "print(name);"] {
        let script = format!(r#"method-entry("Shop.main") {{ {action} }}"#);
        let (finished, text) = run(&["-e", &script], failing, &shop);
        finished.success().says("ended with exit status: 3");
        assert!(text.ends_with("1\n") || text == "work.Shop.main\n", "{text}");
    }
}

#[test]
fn check_shows_what_a_script_needs_of_the_jvm() {
    let script = r#"method-return("shop.Cart.*") /within("shop.Web.post")/ { @[args[0]] = sum(self_time); }"#;
    let shown = jscript(&["check", "--needs", "-e", script]).success().stdout;
    let needs: Vec<_> =
        shown.split_once("In the JVM:\n").unwrap().1.lines().map(str::trim).collect();
    let expected = [
        "weaves shop.Cart.*",
        "weaves shop.Web.post",
        "knows when a thread is within shop.Web.post",
        "keeps a stack of the woven calls within shop.Web.post",
        "weaves executors, to follow work from thread to thread",
        "times every call on that stack",
        "keeps a budget by tracing only some tasks",
        "method-return reads within(), args[0], self_time",
    ];
    assert_eq!(needs, expected);
    let leaks = jscript(&["check", "leaks", "--needs"]).success().stdout;
    assert!(leaks.contains("walks the heap at the end, which pauses the JVM"), "{leaks}");
}
