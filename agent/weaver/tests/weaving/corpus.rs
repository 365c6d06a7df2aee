//! Whole libraries, woven at every point, before JDK 25's verifier.

use std::process::Command;

use jscript_harness::{Jdk, jar, repository};
use jscript_weaver::{ClassFile, Error, replace_in_constants, weave};

use crate::advice::{Everything, SILENT};
use crate::folder::{Folder, Tally, fixture, output};

const ECJ: &str = "org.eclipse.jdt:ecj:3.33.0";
const KOTLIN: &str = "org.jetbrains.kotlin:kotlin-stdlib:1.9.24";
const SCALA: &str = "org.scala-lang:scala-library:2.13.14";

pub fn verdicts(java: &mut Command, classes: impl AsRef<std::ffi::OsStr>) -> String {
    output(java.args(["-XX:TieredStopAtLevel=1", "weaving.Verify"]).arg(classes))
}

/// The number of classes accepted. None may be rejected.
fn accepted(verdicts: &str) -> usize {
    if let Some(first) = verdicts.find("rejected ") {
        panic!("{:.4000}", &verdicts[first..]);
    }
    verdicts.lines().filter(|line| line.starts_with("accepted ")).count()
}

/// Reading every local on every line makes a few methods too large.
fn assert_nearly_all_woven(tally: &Tally) {
    let expected = [Error::TooLargeToCompile, Error::CodeTooLarge, Error::EmptyFinalizer];
    let mut skipped = tally.skipped.iter();
    assert_eq!(skipped.find(|(_, error)| !expected.contains(error)), None);
    assert!(tally.skipped.len() * 50 < tally.woven, "{tally:?}");
}

fn woven_jar(jdk: &Jdk, coordinates: &str, at_least: usize) -> Folder {
    let folder = Folder::new();
    folder.unpack(&jar(coordinates));
    assert_nearly_all_woven(&folder.weave(SILENT, &mut Everything::default()));
    let accepted = accepted(&verdicts(&mut folder.java(jdk), folder.path()));
    assert!(accepted >= at_least, "{coordinates}: only {accepted} classes were verified");
    folder
}

#[test]
fn the_jvm_runs_on_a_woven_java_base_and_verifies_all_of_it() {
    let Some(jdk) = Jdk::find(25) else { return };
    let folder = Folder::new();
    let mut extract = jdk.command("jimage");
    extract.args(["extract", "--include", "regex:/java.base/.*\\.class", "--dir"]);
    output(extract.arg(folder.path()).arg(jdk.home.join("lib/modules")));
    let base = folder.path().join("java.base");
    std::fs::remove_file(base.join("module-info.class")).unwrap();
    let helper = "java/lang/Silent";
    assert_nearly_all_woven(&folder.weave(helper, &mut Everything::default()));
    let renamed = replace_in_constants(&fixture("Silent"), &[(SILENT, helper)]).unwrap();
    std::fs::write(base.join(format!("{helper}.class")), renamed).unwrap();

    let mut java = Folder::new().java(&jdk);
    java.arg("-Xverify:all").arg(format!("--patch-module=java.base={}", base.display()));
    assert_eq!(accepted(&verdicts(&mut java, &base)), folder.class_files().len());
}

#[test]
fn h2_and_classes_of_version_45_verify() {
    let Some(jdk) = Jdk::find(25) else { return };
    woven_jar(&jdk, "com.h2database:h2:2.2.224", 1000);
    woven_jar(&jdk, "ant:ant:1.6.5", 550);
}

#[test]
fn groovy_verifies_and_runs() {
    let Some(jdk) = Jdk::find(25) else { return };
    let groovy = woven_jar(&jdk, "org.apache.groovy:groovy:4.0.27", 4000);
    // Groovy picks a super-constructor at run time, so this one delegates on several paths.
    let source = "class Pick extends Exception { Pick(x) { super(x) }
        static go() { synchronized (Pick) { new Pick('chosen').message } } }";
    let compiled = Folder::new();
    std::fs::write(compiled.path().join("Pick.groovy"), source).unwrap();
    let mut compiler = groovy.java(&jdk);
    compiler.args(["-XX:TieredStopAtLevel=1", "org.codehaus.groovy.tools.FileSystemCompiler"]);
    output(compiler.arg("Pick.groovy").current_dir(compiled.path()));
    assert_eq!(compiled.weave(SILENT, &mut Everything::default()).skipped, []);
    groovy.add(&std::fs::read(compiled.path().join("Pick.class")).unwrap());
    assert_eq!(groovy.run(&jdk, &["Pick.go"]), "= chosen");
}

#[test]
fn ecj_kotlin_and_scala_verify_and_their_synchronized_blocks_still_compile() {
    let Some(jdk) = Jdk::find(25) else { return };
    let ecj = woven_jar(&jdk, ECJ, 700);
    let libraries = [woven_jar(&jdk, KOTLIN, 900), woven_jar(&jdk, SCALA, 2800)];
    let by_ecj = Folder::new();
    let mut compiler = ecj.java(&Jdk::any());
    compiler.args(["-XX:TieredStopAtLevel=1", "org.eclipse.jdt.internal.compiler.batch.Main"]);
    compiler.args(["-8", "-g", "-proc:none", "-d"]).arg(by_ecj.path());
    output(compiler.arg(repository().join("tests/java/weaving/Locking.java")));

    let methods =
        ["Locking::nested", "SynchronizedLazyImpl::getValue", "Properties$::isWin$lzycompute"];
    for folder in [by_ecj, Folder::of_fixtures(&["Locking"])] {
        folder.weave(SILENT, &mut Everything::default());
        folder.add(&fixture("Silent"));
        let class_path = [&folder, &libraries[0], &libraries[1]].map(Folder::path);
        for compiler in ["-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"] {
            let mut java = jdk.command("java");
            java.args(["-Xcomp", compiler, "-XX:+PrintCompilation", "-Xlog:monitormismatch"]);
            java.arg("-XX:CompileCommand=quiet");
            java.args(methods.map(|method| format!("-XX:CompileCommand=compileonly,*{method}")));
            java.arg("-cp").arg(std::env::join_paths(class_path).unwrap());
            let log = output(java.arg("weaving.Locking"));
            assert!(methods.iter().all(|method| log.contains(method)), "{log}");
            assert!(!log.contains("SKIPPED") && !log.contains("mismatch"), "{log}");
        }
    }
}

#[test]
fn the_verifier_rejects_a_class_that_is_woven_wrongly() {
    let Some(jdk) = Jdk::find(25) else { return };
    let original = fixture("Awkward$Base");
    let woven = weave(&ClassFile::parse(&original).unwrap(), SILENT, &mut Everything::default());
    let wrong_descriptor = [("(IJJ)V", "(IJD)V")];
    let folder = Folder::new();
    folder.add(&replace_in_constants(&woven.unwrap().bytes.unwrap(), &wrong_descriptor).unwrap());
    let verdicts = verdicts(&mut folder.java(&jdk), folder.path());
    assert!(verdicts.starts_with("rejected weaving.Awkward$Base: java.lang.VerifyError"));
}
