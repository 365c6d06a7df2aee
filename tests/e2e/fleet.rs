//! Several JVMs under one script, and several hosts under one Prometheus.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use jscript_harness::{
    Counts, Jdk, Jvm, Launch, PATIENCE, Process, Signal, Trace, jscript, tool, wait_until,
};
use serde_json::Value;

const BY_PID: &str = r#"method-entry("Service.serve") { @calls[pid] = count(); @all = count(); }"#;

fn service(jdk: &Jdk, scale: u64) -> Launch {
    jdk.target("fleet.Service").arg(scale)
}

fn trace(script: &str, target: &[&str]) -> Trace {
    Trace::start(Trace::command(&["-e", script, "--format=json"]).args(target))
}

fn counts<const N: usize>(rows: [(u32, i64); N]) -> Counts {
    rows.into_iter().map(|(pid, count)| (pid.to_string(), count)).collect()
}

#[test]
fn one_jvm_failing_or_exiting_is_reported_and_the_others_go_on() {
    let jdks = Jdk::each(&[8, 17, 25]);
    let Ok([mut quits, mut killed, mut stays]) =
        <[Jvm; 3]>::try_from(Vec::from_iter(jdks.iter().map(|jdk| service(jdk, 1).start())))
    else {
        return;
    };
    let not_a_jvm = Process::spawn(&mut Command::new("cat"));
    let pids = [quits.pid(), killed.pid(), stays.pid(), not_a_jvm.pid(), stays.pid()];
    let mut trace = trace(BY_PID, &["--pid", &pids.map(|pid| pid.to_string()).join(",")]);
    assert!(
        trace
            .process
            .stderr()
            .contains(&format!("warning: cannot trace pid {}: it is not a JVM", pids[3]))
    );

    for jvm in [&mut quits, &mut killed, &mut stays] {
        jvm.round();
    }
    quits.quit();
    trace.process.await_stderr(&format!("pid {} has exited", pids[0]));
    killed.round();
    killed.process.signal(Signal::KILL);
    trace.process.await_stderr(&format!("pid {} has exited", pids[1]));
    stays.round();
    stays.round();

    let report = trace.stop().exact();
    assert_eq!(
        report.aggregation("calls").counts(),
        counts([(pids[0], 1000), (pids[1], 2000), (pids[2], 3000)])
    );
    assert_eq!(report.aggregation("all").total(), 6000);
}

#[test]
fn jvms_chosen_by_name_share_one_clock() {
    // Other tests' JVMs run beside these, so these start from a jar with a name of its own.
    let folder = tempfile::tempdir().unwrap();
    let name = format!("fleet-{}", std::process::id());
    let jar = folder.path().join(format!("{name}.jar"));
    let mut pack = Jdk::any().command("jar");
    pack.arg("cfe").arg(&jar).arg("fleet.Service");
    for classes in ["fleet", "work"].map(jscript_harness::Classes::of) {
        pack.arg("-C").arg(classes.folder).arg(".");
    }
    Process::spawn(&mut pack).wait().success();
    let mut jvms =
        [(); 2].map(|()| Jvm::start(Jdk::any().command("java").arg("-jar").arg(&jar).arg("1")));
    let bystander = service(&Jdk::any(), 1).start();

    let script = r#"method-entry("Service.round") { @starts[ts, pid] = count(); }"#;
    let trace = trace(script, &["--name", &format!("{name}*")]);
    let turns = [0, 1, 1, 0, 1, 0].map(|turn| {
        jvms[turn].round();
        u64::from(jvms[turn].pid())
    });
    let starts = trace.stop().exact().aggregation("starts");
    let mut starts: Vec<_> =
        starts.rows.iter().map(|row| (row.key[0].as_i64(), row.key[1].as_u64().unwrap())).collect();
    starts.sort();
    assert_eq!(starts.iter().map(|&(_, pid)| pid).collect::<Vec<_>>(), turns);
    assert!(
        !fs::read_to_string(format!("/proc/{}/maps", bystander.pid()))
            .unwrap()
            .contains("libjscript")
    );

    jscript(&["run", "calltree", "--name", "absent"])
        .code(1)
        .says("no JVM's main class or jar matches")
        .says(&name);
}

/// The whole answer to one request, or nothing if the server is not up.
fn http(address: &str, request: &str) -> String {
    let Ok(mut stream) = TcpStream::connect(address) else { return String::new() };
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(stream, "{request} HTTP/1.0\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

/// The first value of an instant query.
fn query(prometheus: &str, expression: &str) -> Option<f64> {
    let encoded: String = expression.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let answer = http(prometheus, &format!("GET /api/v1/query?query={encoded}"));
    let json: Value = serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()?;
    json["data"]["result"][0]["value"][1].as_str()?.parse().ok()
}

#[test]
fn prometheus_answers_a_fleet_wide_p99() {
    let Some(prometheus) = tool("prometheus") else { return };
    let script = r#"method-return("Service.serve") {
        @size = hist(args[0]); @requests[args[1]] = count(); @each[args[0]] = count(); @took = stats(duration);
    }"#;
    let hosts = [1, 37].map(|scale| {
        let mut jvm = service(&Jdk::any(), scale).start();
        let trace = jvm.trace(&["-e", script, "--listen", "0"]);
        let stderr = trace.process.stderr();
        let address =
            stderr.split_once("http://").unwrap().1.split_once("/metrics").unwrap().0.to_owned();
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        jvm.round();
        (address, trace, jvm)
    });
    let first = &hosts[0].0;
    let _says_nothing = TcpStream::connect(first).unwrap();
    assert!(http(first, "GET /elsewhere").starts_with("HTTP/1.0 404"));
    assert!(http(first, "POST /metrics").starts_with("HTTP/1.0 405"));
    assert!(http(first, "HEAD /metrics?a=b").ends_with("\r\n\r\n"));
    assert!(http(first, "\0\x01").starts_with("HTTP/1.1 400"));

    let folder = tempfile::tempdir().unwrap();
    let targets = serde_json::json!([{ "targets": [first, &hosts[1].0] }]);
    let job = serde_json::json!({ "job_name": "jscript", "scrape_interval": "2s", "static_configs": targets });
    fs::write(folder.path().join("prometheus.yml"), format!("scrape_configs: [{job}]")).unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let flags = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address",
        &address,
    ];
    let _prometheus = Process::spawn(Command::new(prometheus).args(flags).current_dir(&folder));
    let ask = |expression| query(&address, expression);
    wait_until("both hosts are scraped", || ask("sum(jscript_size_count)") == Some(2000.0));

    // The 1,980th of the 2,000 sizes is 980 * 37, in the bucket from 32,768 to 49,151.
    let p99 = ask("histogram_quantile(0.99, sum by (le) (jscript_size_bucket))").unwrap();
    assert!((32_768.0..=49_151.0).contains(&p99), "{p99}");
    assert_eq!(ask(r#"sum(jscript_size_bucket{le="767"})"#), Some(767.0 + 20.0));
    assert_eq!(ask("sum(jscript_size_sum)"), Some(38.0 * 500_500.0));
    assert_eq!(ask("sum(jscript_took_seconds_count)"), Some(2000.0));
    assert_eq!(ask(r#"sum(jscript_requests_total{args_1="a\"} 1\n\\"})"#), Some(1000.0));
    assert_eq!(ask("sum(jscript_trace_dropped_total)"), Some(0.0));
    // The cap on series loses no count.
    assert_eq!(ask("count(jscript_each_total)"), Some(2.0 * 201.0));
    assert_eq!(ask("sum(jscript_each_total)"), Some(2000.0));
    for (_, trace, _jvm) in hosts {
        assert_eq!(trace.stop().exact().aggregation("each").rows.len(), 1000);
    }
}
