//! `alloc-sample` and `garbage`.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::Command;

use jscript_harness::{Jdk, Jvm, Process, Report, Signal, jscript, wait_until};

/// Runs a round, and returns its bytes by the JVM's own count.
fn allocate(metered: &mut Jvm) -> f64 {
    metered.round();
    metered.process.await_stderr("allocated ").trim().rsplit(' ').next().unwrap().parse().unwrap()
}

/// Samples a round of `Mixes`. Gives the report, and the true bytes of its two methods.
fn mix(jdk: &Jdk, shape: [usize; 5], args: &[&str]) -> (Report, [f64; 2]) {
    let launch = jdk.target("memory.Mixes").flag("-Xmx128m");
    let mut mixes = shape.into_iter().fold(launch, |launch, number| launch.arg(number)).start();
    let report = mixes.trace_round(args).exact();
    let line = mixes.process.await_stderr("allocated ");
    let mut bytes = line.split(' ').skip(1).map(|number| number.parse().unwrap());
    (report, [bytes.next().unwrap(), bytes.next().unwrap()])
}

#[test]
fn weights_add_up_whatever_the_sizes_and_the_threads() {
    const KIB: usize = 1024;
    let script = "alloc-sample(64KiB) { @ = sum(weight); }";
    let shapes = [
        [100, 1000, 16 * KIB, 4000, 0],
        [32 * KIB, 40 * KIB, 40 * KIB, 2000, 0],
        [100, 256 * KIB, 256 * KIB, 400, 0],
        [100, 1000, 16 * KIB, 4000, 1000],
    ];
    for jdk in Jdk::each(&[11, 17, 21, 25]) {
        for shape in shapes {
            let (report, [first, second]) = mix(&jdk, shape, &["-e", script]);
            let ratio = report.aggregation("").total() as f64 / (first + second);
            assert!((0.95..1.05).contains(&ratio), "{ratio} for {shape:?} on {jdk}");
        }
    }
}

#[test]
fn garbage_samples_a_quiet_jvm_finely_and_tells_how_sure_it_is() {
    for jdk in Jdk::each(&[11, 25]) {
        let (report, truth) = mix(&jdk, [100, 1000, 4096, 2000, 0], &["garbage"]);
        let [bytes, margins, samples] = ["lines", "line_margins", "line_samples"]
            .map(|name| report.aggregation(name).sum_by(|row| row.key[0].as_str().map(Into::into)));
        for (site, truth) in ["memory.Mixes.first", "memory.Mixes.second"].into_iter().zip(truth) {
            let error = 100.0 * (bytes[site] as f64 / truth - 1.0).abs();
            // At 2 MiB it would be four samples. Five standard errors do not come by chance.
            assert!(samples[site] > 100 && margins[site] < 35, "{samples:?} {margins:?} on {jdk}");
            assert!(error < 2.5 * margins[site] as f64, "{error}% of {margins:?} on {jdk}");
        }
    }
}

#[test]
fn a_killed_host_gives_the_jvm_its_own_interval_back() {
    let mut churn = Jdk::any().workload("Churn").start();
    let mut trace = churn.trace(&["garbage", "every=4KiB"]);
    let interval = sampling_interval_of(&Jdk::any(), churn.pid());
    assert_eq!(interval(), 4 << 10);
    trace.process.signal(Signal::KILL);
    wait_until("the interval is the JVM's own", || interval() == 512 << 10);
    churn.round();
}

/// No interface tells it, so this reads HotSpot's variable.
fn sampling_interval_of(jdk: &Jdk, pid: u32) -> impl Fn() -> i32 + use<> {
    let library = jdk.home.join("lib/server/libjvm.so");
    let symbols = Process::spawn(Command::new("nm").arg(library)).wait().success().stdout;
    let first_number = |text: &str, ending: &str| {
        let line = text.lines().find(|line| line.ends_with(ending)).expect(ending);
        u64::from_str_radix(line.split([' ', '-']).next().unwrap(), 16).unwrap()
    };
    let base = first_number(&fs::read_to_string(format!("/proc/{pid}/maps")).unwrap(), "libjvm.so");
    let address = base + first_number(&symbols, "ThreadHeapSampler18_sampling_intervalE");
    let memory = File::open(format!("/proc/{pid}/mem")).unwrap();
    move || {
        let mut bytes = [0; 4];
        memory.read_exact_at(&mut bytes, address).unwrap();
        i32::from_ne_bytes(bytes)
    }
}

#[test]
fn garbage_on_h2_is_within_a_tenth_of_the_jvms_own_count() {
    for jdk in Jdk::each(&[11, 25]) {
        let mut database = jdk.target("real.Metered").arg(5000).start();
        allocate(&mut database);
        let trace = database.trace(&["garbage", "every=32KiB"]);
        let allocated = allocate(&mut database);
        let lines = trace.stop().exact().aggregation("lines");
        let ratio = lines.total() as f64 / allocated;
        assert!((0.9..1.1).contains(&ratio), "{jdk}: {ratio} of {allocated} bytes");
        assert!(lines.rows[..10].iter().all(|row| row.label().starts_with("org.h2.")));
    }
}

#[test]
fn the_jdks_allocations_are_merged_under_the_applications_line() {
    let Some(jdk) = Jdk::find(25) else { return };
    let mut churn = jdk.workload("Churn").start();
    churn.round();
    let script = r#"
        alloc-sample(1KiB) /site == "work.Churn.label"/ { @lines[line, class] = count(); }"#;
    let trace = churn.trace(&["-e", script]);
    (0..3).for_each(|_| _ = churn.round());
    let taken = jscript(&["run", "garbage", "--pid", &churn.pid().to_string()]);
    taken.code(1).says("one agent at a time");
    let rows = trace.stop().exact().aggregation("lines").counts();
    let expected =
        ["67, byte[]", "67, java.lang.StringBuilder", "69, byte[]", "69, java.lang.String"];
    assert_eq!(rows.keys().collect::<Vec<_>>(), expected);

    let flame = churn.trace_as_given(&["garbage", "stacks=true", "every=1KiB"]);
    (0..3).for_each(|_| _ = churn.round());
    assert!(flame.interrupt().success().stdout.contains("work.Churn.round;work.Churn.arrays "));
}

#[test]
fn jdk_8_cannot_sample_and_says_so() {
    let Some(jdk) = Jdk::find(8) else { return };
    let mut churn = jdk.workload("Churn").start();
    jscript(&["run", "garbage", "--pid", &churn.pid().to_string()]).code(1).says("needs JDK 11");
    churn.round();
}
