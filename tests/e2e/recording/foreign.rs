//! The recordings of the JDK and of async-profiler give the totals that `jfr print` shows.

use jscript_harness::{Counts, Jdk, Process, async_profiler};
use serde_json::Value;

use super::Stored;

/// The events that `jfr print` shows.
struct Printed(Vec<Value>);

impl Printed {
    fn of(stored: &Stored, types: &str) -> Self {
        let mut jfr = Jdk::find(25).unwrap().command("jfr");
        let printed =
            Process::spawn(jfr.args(["print", "--json", "--events", types, &stored.path]))
                .wait()
                .success();
        let mut json: Value = serde_json::from_str(&printed.stdout).unwrap();
        Printed(serde_json::from_value(json["recording"]["events"].take()).unwrap())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["type"] == name).map(|event| &event["values"])
    }
}

/// Of a time such as `PT0.04S`.
fn nanos(time: &Value) -> i64 {
    let seconds: f64 = time.as_str().unwrap().trim_matches(['P', 'T', 'S']).parse().unwrap();
    (seconds * 1e9).round() as i64
}

fn name(method: &Value) -> String {
    let [class, name] = [&method["type"]["name"], &method["name"]].map(|it| it.as_str().unwrap());
    format!("{}.{name}", class.replace('/', "."))
}

/// JFR's ticks are not whole nanoseconds, and each reader rounds them in its own way.
#[track_caller]
fn assert_same_time(ours: i64, events: &[&Value]) {
    let theirs: i64 = events.iter().map(|event| nanos(&event["duration"])).sum();
    assert!(ours.abs_diff(theirs) <= 2 * events.len() as u64, "{ours} and {theirs}");
}

fn profile(jdk: &Jdk, flag: impl Fn(&str) -> String) -> Stored {
    let stored = Stored::named("other.jfr");
    let mut jvm = jdk.target("recorded.Mixed").flag(flag(&stored.path)).start();
    jvm.round();
    jvm.quit();
    stored
}

/// Gives what `jfr print` shows.
fn check_totals(stored: &Stored) -> Printed {
    let types = "ExecutionSample,NativeMethodSample,ObjectAllocation*,JavaMonitorEnter,ThreadPark,GCPhasePause";
    let printed = Printed::of(stored, types);
    let samples: Vec<_> = printed.all("jdk.ExecutionSample").collect();
    let is_burning = |sample: &&&Value| {
        let frames = sample["stackTrace"]["frames"].as_array();
        frames.into_iter().flatten().any(|frame| name(&frame["method"]) == "recorded.Mixed.burn")
    };
    let burning = samples.iter().filter(is_burning).count() as i64;
    assert!(burning > 0);
    let stacks = stored.run(&["flame", "idle=true"]).exact().aggregation("stacks");
    assert_eq!(stacks.total(), samples.len() as i64);
    let burns = stored.run(&["flame", "root=Mixed.burn"]).exact().aggregation("stacks");
    assert_eq!(burns.total(), burning);
    let words = stored.run(&["wordcloud"]).exact().aggregation("words").counts();
    assert_eq!(words["recorded.Mixed.burn"], burning);

    let weights =
        |kind, field: &str| printed.all(kind).map(|it| it[field].as_i64().unwrap()).sum::<i64>();
    let bytes = match weights("jdk.ObjectAllocationSample", "weight") {
        0 => {
            weights("jdk.ObjectAllocationInNewTLAB", "tlabSize")
                + weights("jdk.ObjectAllocationOutsideTLAB", "allocationSize")
        }
        sampled => sampled,
    };
    let garbage = stored.run(&["garbage"]).exact();
    assert_eq!(garbage.aggregation("classes").total(), bytes);
    assert_eq!(garbage.aggregation("classes").rows[0].label(), "byte[]");
    assert!(garbage.aggregation("lines").counts().contains_key("recorded.Mixed.litter, 22"));

    let locks = stored.run(&["locks"]).exact().aggregation("locks");
    for (kind, field, class) in [
        ("jdk.JavaMonitorEnter", "monitorClass", "recorded/Mixed$Gate"),
        ("jdk.ThreadPark", "parkedClass", "java/util/concurrent/locks/ReentrantLock$NonfairSync"),
    ] {
        let waits: Vec<_> = printed.all(kind).filter(|it| it[field]["name"] == class).collect();
        let row =
            locks.rows.iter().find(|row| row.label() == class.replace('/', ".")).expect(class);
        assert_eq!(row.count(), waits.len() as i64);
        assert_same_time(row.value["sum"].as_i64().unwrap(), &waits);
    }
    printed
}

#[test]
fn the_jdks_recordings_feed_the_bundled_scripts() {
    for jdk in Jdk::each(&[11, 17, 25]) {
        let stored = profile(&jdk, |path| {
            format!("-XX:StartFlightRecording=settings=profile,filename={path}")
        });
        let printed = check_totals(&stored);
        let (pauses, ours) = (
            Vec::from_iter(printed.all("jdk.GCPhasePause")),
            stored.run(&["gc"]).exact().aggregation("pauses"),
        );
        assert_eq!((ours.total(), ours.counts()["System.gc()"]), (pauses.len() as i64, 1));
        assert_same_time(
            ours.rows.iter().map(|row| row.value["sum"].as_i64().unwrap()).sum(),
            &pauses,
        );
        stored.try_run(&["calltree"]).code(2).says("the calls of \":app\"");
    }
}

#[test]
fn async_profilers_recordings_feed_the_bundled_scripts() {
    let library = async_profiler().display().to_string();
    let start = "start,event=itimer,interval=5ms,alloc=1m,lock=10ms,jfr";
    check_totals(&profile(&Jdk::any(), |path| format!("-agentpath:{library}={start},file={path}")));
}

#[test]
fn method_traces_feed_the_method_probes_across_chunks() {
    let Some(jdk) = Jdk::find(25) else { return };
    let stored = Stored::named("traces.jfr");
    let start =
        format!("-XX:StartFlightRecording:method-trace=recorded.Orders,filename={}", stored.path);
    let mut jvm = jdk.target("recorded.Orders").arg(10).arg(3).arg("waits").flag(start).start();
    jvm.begin_round();
    jvm.process.await_stdout("waiting");
    // It begins a new chunk, in which `main` and the last `list` end.
    jdk.jcmd(jvm.pid(), &["JFR.dump", &format!("filename={}.early", stored.path)]).success();
    jvm.process.send("");
    jvm.finish_round();
    jvm.quit();

    let edges = stored.run(&["calltree", "root=Orders.list"]).exact().aggregation("calls").edges();
    assert_eq!(edges, Counts::from([("recorded.Orders.list -> recorded.Orders.query".into(), 31)]));
    let printed = Printed::of(&stored, "MethodTrace");
    let rows = stored.run(&["latency"]).exact().aggregation("latency").rows;
    assert_eq!(rows.iter().map(|row| row.count()).sum::<i64>(), printed.0.len() as i64);
    for row in rows {
        let calls: Vec<_> = printed
            .all("jdk.MethodTrace")
            .filter(|it| name(&it["method"]) == row.label())
            .collect();
        assert_eq!(row.count(), calls.len() as i64);
        assert_same_time(row.value["sum"].as_i64().unwrap(), &calls);
    }
    let slow = stored.run(&["slow", "root=Orders.list", "over=1"]).exact();
    assert_eq!(slow.aggregation("calls").total(), 5);
    stored.try_run(&["watch"]).code(2).says("`args` in method-entry");
}
