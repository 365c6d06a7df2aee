//! Code that is awkward to weave, from several compilers and from none.

#[path = "../../../agent/weaver/tests/weaving/assembled.rs"]
#[expect(dead_code, reason = "the weaver's own tests use the rest")]
mod assembled;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use jscript_harness::{Classes, Jdk, Launch, Process, Report, Trace, jar, repository};
use tempfile::TempDir;

use super::{assert_skipped, calls, counting, counts};
use assembled::{Method, class};

const ICONST_0: u8 = 3;
const ASTORE_0: u8 = 75;
const IFEQ: u8 = 153;
const JSR: u8 = 168;
const RET: u8 = 169;
const RETURN_1: &[u8] = &[4, 172];
const RETURN_2: &[u8] = &[5, 172];

#[test]
fn constructors_merges_loops_and_handlers_behave_as_untraced() {
    let script = r#"
        method-return("safety.Bytecode*, !*.locked, !*.round") { @ends[path(), thrown] = count(); }
        catch("safety.Bytecode.*") { @caught[name, thrown] = count(); }"#;
    for jdk in Jdk::each(&[8, 25]) {
        let mut jvm = jdk.target("safety.Bytecode").start();
        jvm.round();
        let report = jvm.trace_round(&["-e", script]).exact();
        let short = |name| {
            let label = |row: &jscript_harness::Row| {
                Some(row.label().replace("safety.Bytecode", "").replace("java.lang.", ""))
            };
            report.aggregation(name).sum_by(label)
        };
        let ends = counts([
            (".construct, null", 2),
            (".construct -> .after, null", 2),
            (".construct -> $Derived.<init>, IllegalArgumentException", 1),
            (".construct -> $Derived.<init>, IllegalStateException", 1),
            (".construct -> $Derived.<init> -> .check, null", 1),
            (".construct -> $Derived.<init> -> .check, IllegalStateException", 1),
            (".construct -> $Derived.<init> -> $Base.<init>, IllegalArgumentException", 1),
            (".either, null", 1),
            (".handled, null", 1),
        ]);
        assert_eq!(short("ends"), ends, "{jdk}");
        assert_eq!(short("caught")[".handled, NumberFormatException"], 1, "{jdk}");

        // With its super-constructor untraced, one exit is hidden, and the stack recovers.
        let script = r#"method-return("safety.Bytecode$Derived, construct, after") { @[path()] = count(); }"#;
        let report = jvm.trace_round(&["-e", script]);
        let after = "safety.Bytecode.construct -> safety.Bytecode.after";
        assert_eq!(report.aggregation("").counts()[after], 2, "{jdk}");
        assert_eq!(report.summary["lost"], 1, "{jdk}");
    }
}

#[test]
fn a_method_that_returns_inside_synchronized_is_still_compiled() {
    let flags = ["-Xbatch", "-XX:+PrintCompilation", "-XX:+DisplayVMOutputToStderr"];
    let launch = flags.into_iter().fold(Jdk::any().target("safety.Bytecode"), Launch::flag);
    let mut jvm = launch.flag("-XX:-TieredCompilation").start();
    let report = jvm.trace_round(&["-e", &counting("locked")]).exact();
    assert_eq!(calls(&report), counts([("safety.Bytecode.locked", 50_000)]));
    let log = jvm.quit().stderr;
    assert!(log.contains("safety.Bytecode::locked") && !log.contains("SKIPPED"), "{log}");
}

#[test]
fn methods_at_the_limits_of_the_format_are_traced_or_named() {
    let nops = |count| vec![0; count];
    let far = [&[ICONST_0, IFEQ][..], &32_765_i16.to_be_bytes()].concat();
    let modern = [
        Method::new("huge", &[&nops(65_528), RETURN_1]),
        Method::new("inlined", &[&nops(7_993), RETURN_1]),
        Method::new("small", &[RETURN_2]),
        Method::new("far", &[&far, &nops(32_760), RETURN_1, RETURN_2]).with_frames(&[32_766]),
    ];
    let old = [Method::new("subroutine", &[&[JSR, 0, 5], RETURN_1, &[ASTORE_0, RET, 0]])];
    let folders = [class(52, &modern, 0), class(45, &old, 0)].map(|bytes| {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("Made.class"), bytes).unwrap();
        folder
    });
    for jdk in Jdk::each(&[8, 25]) {
        let launch = jdk.target("safety.Calls").expecting(None);
        let mut jvm =
            folders.iter().map(|it| it.path().display()).fold(launch, Launch::arg).start();
        assert_eq!(jvm.round().checksum, 7);
        let report = jvm.trace_round(&["-e", &counting("Made.*")]).exact();
        let traced = counts([("Made.far", 1), ("Made.small", 1), ("Made.subroutine", 1)]);
        assert_eq!(calls(&report), traced, "{jdk}");
        assert_skipped(&report, &[("Made.huge()", "65,535"), ("Made.inlined()", "8,000")]);
    }
}

#[test]
fn kotlin_scala_and_groovy_are_traced() {
    let mut classes = Classes::of("safety");
    classes.dependencies.extend([
        jar("org.jetbrains.kotlin:kotlin-stdlib:1.9.24"),
        jar("org.scala-lang:scala-library:2.13.14"),
        jar("org.apache.groovy:groovy:4.0.27"),
    ]);
    let launch = Launch::new(&Jdk::any(), classes.class_path(), "safety.Languages");
    let mut jvm = launch.flag("-XX:TieredStopAtLevel=1").start();
    jvm.round();
    let report =
        jvm.trace_round(&["-e", &counting("kotlin.*, scala.*, Script1.*, Pick.*")]).exact();
    for method in
        ["kotlin.text.Regex.matches", "scala.math.BigInt.pow", "Script1.run", "Pick.<init>"]
    {
        assert_eq!(calls(&report).get(method), Some(&1), "{method}");
    }
}

/// javac is also a named module, and ecj was compiled by itself.
#[test]
fn compilers_write_the_same_bytes_with_every_class_traced() {
    let ecj = jar("org.eclipse.jdt:ecj:3.33.0").display().to_string();
    let compilers: [(&[&str], &str); 2] = [
        (&["-m", "jdk.compiler/com.sun.tools.javac.Main"], "com.sun.tools.javac.main.Main.compile"),
        (&["-jar", &ecj, "-8"], "org.eclipse.jdt.internal.compiler.Compiler.compile"),
    ];
    for (compiler, entry) in compilers {
        let java = |output: &TempDir| {
            let mut java = Jdk::any().command("java");
            java.args(["-Xverify:all", "-XX:TieredStopAtLevel=1"]).args(compiler);
            java.args(["-g", "-proc:none", "-d"]).arg(output.path());
            let source = |name| repository().join(format!("tests/java/work/{name}.java"));
            java.args(["Driver", "Shapes", "Shop"].map(source));
            java
        };
        let [plain, traced] = [(); 2].map(|()| TempDir::new().unwrap());
        Process::spawn(&mut java(&plain)).wait().success();
        let (java, script) = (java(&traced), counting("*, java.util.*"));
        let mut jscript = Trace::command(&["-e", &script, "--format", "json", "--"]);
        jscript.arg(java.get_program()).args(java.get_args());
        let report = Report::from(Process::spawn(&mut jscript).wait().success());
        let calls = calls(&report);
        assert!(calls.contains_key(entry) && calls["java.util.HashMap.put"] > 100, "{entry}");
        assert!(calls.len() > 3000 && report.summary["dropped"] == 0, "{}", calls.len());
        let expected = class_files(plain.path());
        assert!(expected.len() > 10 && class_files(traced.path()) == expected, "{entry}");
    }
}

fn class_files(output: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = fs::read_dir(output.join("work")).unwrap().flatten();
    files.map(|file| (file.file_name().into(), fs::read(file.path()).unwrap())).collect()
}

#[test]
fn reflection_keeps_the_names_of_parameters() {
    let (compiled, classes) = (TempDir::new().unwrap(), Classes::of("safety").class_path());
    let mut javac = Jdk::any().command("javac");
    javac.args(["--release=8", "-parameters", "-d"]).arg(compiled.path()).arg("-cp").arg(&classes);
    Process::spawn(javac.arg(repository().join("tests/java/safety/Named.java"))).wait().success();
    let class_path = [compiled.path().into()].into_iter().chain(env::split_paths(&classes));
    let class_path = env::join_paths(class_path).unwrap();
    for jdk in Jdk::all() {
        let mut jvm = Launch::new(&jdk, &class_path, "safety.Named").start();
        jvm.round();
        let overlapping = jvm.trace(&["-e", &counting("Named")]);
        assert_eq!(jvm.trace_round(&["-e", &counting("order")]).aggregation("calls").total(), 1);
        jvm.round();
        overlapping.stop();
        jvm.round();
        let printed = jvm.quit().stdout;
        let names: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("name ")).collect();
        assert_eq!(names, ["final long quantity"; 4], "{jdk}");
    }
}
