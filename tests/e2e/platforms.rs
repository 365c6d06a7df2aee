//! JDKs other than those with long-term support, and the ways in which production starts a JVM.

use std::fs;
use std::path::Path;
use std::process::Command;

use jscript_harness::{Classes, Finished, Jdk, Jvm, Launch, Process, Report, Trace, Truth, jar};
use tempfile::TempDir;

fn run(command: &mut Command) -> Finished {
    Process::spawn(command).wait().success()
}

fn jar_tool(folder: &Path) -> Command {
    let mut jar = Jdk::any().command("jar");
    jar.arg("-J-XX:TieredStopAtLevel=1").current_dir(folder);
    jar
}

/// A folder with the workloads in `work.jar`.
fn packed() -> TempDir {
    let folder = TempDir::new().unwrap();
    let classes = Classes::of("work").folder;
    run(jar_tool(folder.path()).args(["cf", "work.jar", "-C"]).arg(classes).arg("."));
    folder
}

fn assert_is_shops_tree(report: Report) {
    assert_eq!(report.exact().aggregation("calls").edges(), Truth::of("Shop").counts("edges"));
}

/// Attached, and then traced from its start.
fn assert_shop_is_exact(java: impl Fn() -> Command) {
    let checksum = Truth::of("Shop").checksum();
    let mut shop = Jvm::start(&mut java());
    assert_is_shops_tree(shop.trace_round(&["calltree"]));
    assert_eq!(Some(shop.round().checksum), checksum);
    shop.quit();

    let mut launch = Trace::command(&["calltree", "root=Shop.round", "--format", "json", "--"]);
    let mut trace = Trace::start(launch.arg(java().get_program()).args(java().get_args()));
    trace.process.send("go");
    assert_is_shops_tree(trace.wait());
}

#[test]
fn jdks_22_to_24_and_a_newer_one_are_exact() {
    for jdk in Jdk::each(&[22, 23, 24]).into_iter().chain(Jdk::newer()) {
        assert_shop_is_exact(|| jdk.workload("Shop").command());
    }
}

/// `make` are the options of the training run. `take` must fail where the archive cannot be used.
fn assert_exact_from_archive(version: u32, make: &str, take: [&str; 2]) {
    let Some(jdk) = Jdk::find(version) else { return };
    let folder = packed();
    let archive = folder.path().join("archive");
    // The JDK's own archive rules out `-Xverify:all`. The workload is verified in any case.
    let shop = Launch::new(&jdk, folder.path().join("work.jar"), "work.Shop").unverified();
    let mut training = shop.clone().flag(format!("{make}={}", archive.display())).start();
    training.round();
    training.quit();
    let shop = shop.flag(format!("{}={}", take[0], archive.display())).flag(take[1]);
    let log = shop.clone().flag("-Xlog:class+load:stderr").start().quit().stderr;
    assert!(log.contains(" work.Shop source: shared objects file"), "{log}");
    assert_shop_is_exact(|| shop.command());
}

#[test]
fn classes_from_an_appcds_archive_are_exact() {
    assert_exact_from_archive(
        17,
        "-XX:ArchiveClassesAtExit",
        ["-XX:SharedArchiveFile", "-Xshare:on"],
    );
}

#[test]
fn classes_from_an_aot_cache_are_exact() {
    assert_exact_from_archive(25, "-XX:AOTCacheOutput", ["-XX:AOTCache", "-XX:AOTMode=on"]);
}

#[test]
fn short_strings_are_read_right_whatever_the_layout_of_objects() {
    let Some(jdk) = Jdk::find(25) else { return };
    let script = r#"method-entry("bench.Keys.visit") { @[args[0]] = count(); }"#;
    for layout in
        ["-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops", "-XX:ObjectAlignmentInBytes=32"]
    {
        let mut keys = jdk.target("bench.Keys").flag(layout).arg(30_000).arg(3).start();
        let counts = keys.trace_round(&["-e", script]).exact().aggregation("").counts();
        assert_eq!(counts, (0..3).map(|it| (format!("key-{it}"), 10_000)).collect(), "{layout}");
    }
}

#[test]
fn an_image_with_only_java_base_is_exact_and_says_what_it_lacks() {
    let (full, folder) = (Jdk::any(), TempDir::new().unwrap());
    let home = folder.path().join("image");
    let mut jlink = full.command("jlink");
    jlink.args(["-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--output"]);
    run(jlink.arg(&home));
    let image = Jdk { home, ..full };
    assert_shop_is_exact(|| image.workload("Shop").command());

    let mut shop = image.workload("Shop").start();
    let heap = r#"object("java.lang.Runtime") { @ = count(); }"#;
    assert_eq!(shop.trace_round(&["-e", heap]).exact().aggregation("").total(), 1);
    let owners = r#"sample(10ms) { @[tid, owner] = count(); exit(); }"#;
    let report = shop.trace(&["-e", owners]).wait();
    assert!(report.stderr.contains("java.management"), "{}", report.stderr);
    shop.round();
}

#[test]
fn spring_boots_nested_jars_are_exact() {
    const MANIFEST: &str =
        "Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: work.Shop\n";
    let (folder, app) = (packed(), TempDir::new().unwrap());
    let loader = jar("org.springframework.boot:spring-boot-loader:3.3.5");
    run(jar_tool(app.path()).arg("xf").arg(loader));
    fs::create_dir_all(app.path().join("BOOT-INF/lib")).unwrap();
    fs::copy(folder.path().join("work.jar"), app.path().join("BOOT-INF/lib/work.jar")).unwrap();
    fs::write(folder.path().join("manifest"), MANIFEST).unwrap();
    // The loader reads only jars that are nested uncompressed.
    run(jar_tool(folder.path())
        .args(["c0fm", "app.jar", "manifest", "-C"])
        .arg(app.path())
        .arg("."));
    assert_shop_is_exact(|| {
        let mut java = Jdk::any().command("java");
        java.args(["-Xverify:all", "-jar"]).arg(folder.path().join("app.jar"));
        java
    });
}
