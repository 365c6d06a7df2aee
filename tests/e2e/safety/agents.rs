//! Other agents in the same JVM, and other traces.

use std::fs;

use jscript_harness::{Jdk, Jvm, Launch, Process, Report, Trace, Truth, jar, jscript};
use tempfile::TempDir;

use super::witness::Witness;
use super::{assert_skipped, calls, counting, counts};

#[test]
fn overlapping_traces_are_each_exact_and_the_last_restores_the_code() {
    let truth = Truth::of("Shop").counts("calls");
    let times = |rounds: i64| truth.iter().map(|(name, n)| (name.clone(), n * rounds)).collect();
    for jdk in Jdk::all() {
        let (mut shop, witness) = Witness::start(jdk.workload("Shop"));
        shop.round();
        let original = witness.code();
        let first = shop.trace(&["-e", &counting("work.Shop*")]);
        shop.round();
        let second =
            shop.trace(&["-e", r#"method-entry("work.Shop*") { @calls[name] = count(); }"#]);
        let killed = shop.trace(&["-e", &counting("work.Shop*"), "--no-pushdown"]);
        shop.round();
        assert!(witness.changed(&original).contains(&"work.Shop".into()));
        assert_eq!(calls(&first.stop().exact()), times(2), "{jdk}");
        drop(killed);
        shop.round();
        shop.round();
        assert_eq!(calls(&second.stop().exact()), times(3), "{jdk}");
        witness.assert_restored(&original);
    }
}

#[test]
fn a_seventeenth_trace_is_refused_until_one_ends() {
    let mut shop = Jdk::any().workload("Shop").start();
    let script = counting("checkout");
    let mut traces: Vec<_> = (0..16).map(|_| shop.trace(&["-e", &script])).collect();
    jscript(&["run", "-e", &script, "--pid", &shop.pid().to_string()]).code(1).says("16 traces");
    traces.swap_remove(5).stop();
    traces.push(shop.trace(&["-e", &script]));
    shop.round();
    for trace in traces {
        assert_eq!(calls(&trace.stop().exact()), counts([("work.Shop.checkout", 1000)]));
    }
}

#[test]
fn a_class_that_refuses_and_an_agent_that_retransforms_leave_the_rest_traced() {
    let folder = TempDir::new().unwrap();
    let agent = java_agent("safety.Meddler", folder.path());
    for jdk in Jdk::all() {
        let mut jvm = jdk.target("safety.Meddler").flag(&agent).start();
        let script = counting("safety.Meddler$*, safety.Meddler.lambda*0, safety.Guests*");
        let report = jvm.trace_round(&["-e", &script]).exact();
        let traced = [("safety.Meddler$Willing.get", 1), ("safety.Meddler.lambda$main$0", 1)];
        assert_eq!(calls(&report), counts(traced), "{jdk}");
        assert_skipped(&report, &[("safety.Meddler$Stubborn", "the JVM refused")]);
        assert_eq!(report.summary["classes"], 4, "{jdk}");
        assert!(!report.stderr.contains("keeps its probes"), "{}", report.stderr);
        jvm.quit();
    }
}

#[test]
fn jacoco_records_the_same_coverage_during_a_trace_and_after() {
    let jacoco = jar("org.jacoco:org.jacoco.agent:0.8.12:jar:runtime");
    let coverage = |is_traced: bool| {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("jacoco.exec");
        let options = format!("destfile={},sessionid=x,includes=safety.*", file.display());
        let launch = Jdk::any().target("safety.Late");
        let mut jvm = launch.flag(format!("-javaagent:{}={options}", jacoco.display())).start();
        jvm.round();
        if is_traced {
            let calls = calls(&jvm.trace_round(&["-e", &counting("safety.*")]).exact());
            assert_eq!(calls["safety.Late.round"], 1);
            assert_eq!(calls["safety.Guests$Child.getAsInt"], 1);
        } else {
            jvm.round();
        }
        jvm.round();
        assert_eq!(jvm.quit().stderr, "");
        // The header and the session's times come first.
        fs::read(file).unwrap().split_off(25)
    };
    let traced = coverage(true);
    assert!(String::from_utf8_lossy(&traced).contains("safety/Guests$Isolated"));
    assert_eq!(traced, coverage(false));
}

#[test]
fn opentelemetry_works_in_a_method_that_both_weave() {
    let agent = jar("io.opentelemetry.javaagent:opentelemetry-javaagent:2.10.0");
    let properties = [
        "traces.exporter=none",
        "metrics.exporter=none",
        "logs.exporter=none",
        "instrumentation.common.default-enabled=false",
        "instrumentation.http-url-connection.enabled=true",
    ];
    let launch = Jdk::any().target("safety.Propagation").flag("-XX:TieredStopAtLevel=1");
    let launch = properties.iter().map(|it| format!("-Dotel.{it}")).fold(launch, Launch::flag);
    let launch = launch.flag(format!("-javaagent:{}", agent.display()));
    let mut jvm = launch.expecting(Some(200)).start();
    jvm.round();
    let connect = "sun.net.www.protocol.http.HttpURLConnection.connect";
    let script = format!(
        r#"method-entry("{connect}") /called_from.starts_with("safety")/ {{ @calls[name] = count(); }}"#
    );
    assert_eq!(calls(&jvm.trace_round(&["-e", &script]).exact()), counts([(connect, 1)]));
    jvm.round();
    jvm.quit();
}

#[test]
fn a_launched_jvm_may_also_preload_the_agent() {
    let agent = format!("-agentpath:{}", jscript(&["agent-path"]).success().stdout.trim());
    let script = counting("checkout");
    let shop = Jdk::any().workload("Shop").flag("-XX:+DisableAttachMechanism");
    // The variable's options come before the launch's own, and the command line's after.
    for (variable, shop) in [(&*agent, shop.clone()), ("-Dunused", shop.flag(&agent))] {
        let mut command = Trace::command(&["-e", &script, "--format", "json", "--"]);
        let mut launched =
            Process::spawn(command.args(shop.command_line()).env("JAVA_TOOL_OPTIONS", variable));
        let ready = launched.await_stderr("ready ");
        let pid = ready.trim_start_matches("ready ");
        let attached =
            Trace::start(&mut Trace::command(&["-e", &script, "--format", "json", "--pid", pid]));
        launched.send("go");
        for report in [Report::from(launched.wait().success()), attached.wait()] {
            assert_eq!(calls(&report.exact()), counts([("work.Shop.checkout", 1000)]));
        }
    }
}

/// The flag that makes a class on the class path an agent. Its jar goes in `folder`.
pub fn java_agent(class: &str, folder: &std::path::Path) -> String {
    let abilities = "Can-Retransform-Classes: true\nCan-Redefine-Classes: true";
    fs::write(folder.join("manifest"), format!("Premain-Class: {class}\n{abilities}\n")).unwrap();
    let mut pack = Jdk::any().command("jar");
    Process::spawn(pack.args(["cfm", "agent.jar", "manifest"]).current_dir(folder))
        .wait()
        .success();
    format!("-javaagent:{}", folder.join("agent.jar").display())
}

/// From then on each switch of a virtual thread goes through the JVM, for good.
#[test]
fn an_idle_preloaded_agent_does_not_turn_on_jvmti_for_virtual_threads() {
    const TURNED_ON: &str = "SetNotifyJvmtiEventsMode";
    let agent = format!("-agentpath:{}", jscript(&["agent-path"]).success().stdout.trim());
    for jdk in Jdk::each(&[21, 25]) {
        let launch = jdk.workload("Shop").flag(&agent).flag("-XX:+DisableAttachMechanism");
        let mut shop = launch.flag("-Xlog:safepoint:stderr").start();
        shop.round();
        assert!(!shop.process.stderr().contains(TURNED_ON));
        shop.trace_round(&["-e", &counting("checkout")]).exact();
        // An agent that asks for JVMTI at the start turns it on without this pause.
        assert!(shop.quit().stderr.contains(TURNED_ON), "{jdk}");
    }
}

#[test]
fn a_debuggers_breakpoints_are_cleared_only_in_traced_classes_and_the_user_is_told() {
    let Some(debuggers_jdk) = Jdk::find(21) else { return };
    let port = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    for jdk in Jdk::each(&[17, 25]) {
        let mut idlers = jdk.target("safety.Idlers").arg(1).flag(port).start();
        let debugger = debuggers_jdk.target("safety.Breakpoint21").arg(idlers.pid());
        let mut debugger = debugger.arg("safety.Idlers$Work").arg("handle").start();
        let mut hits = |idlers: &mut Jvm, script: &[&str]| {
            let report = idlers.trace_round(script).exact();
            debugger.process.send("hits");
            (debugger.process.await_stdout("hits "), report.stderr.contains("breakpoints"))
        };
        assert_eq!(hits(&mut idlers, &["gc"]), ("hits 4".into(), false), "{jdk}");
        assert_eq!(
            hits(&mut idlers, &["latency", "methods=Idlers.lambda*"]),
            ("hits 8".into(), true)
        );
        assert_eq!(hits(&mut idlers, &["latency", "methods=Work.handle"]), ("hits 8".into(), true));
    }
}
