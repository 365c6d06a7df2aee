//! Every dialect, as written and as people re-save it, whole and damaged.

use std::io::{Read, Write};
use std::path::PathBuf;

use flate2::write::GzEncoder;
use jscript_dumps::{Dump, Error, Files, Item, Reader, State, Thread};
use serde_json::json;

/// Each sample's threads and frames, and whether it tells enough to find the deadlock.
const SAMPLES: [(&str, usize, usize, bool); 13] = [
    ("actuator.json", 2, 5, true),
    ("actuator.txt", 2, 5, true),
    ("dump-to-file-21.txt", 11, 70, false),
    ("dump-to-file-25.json", 11, 57, false),
    ("dump-to-file-25.txt", 11, 65, false),
    ("javacore.txt", 3, 9, true),
    ("jhsdb-25.txt", 9, 54, true),
    ("jrockit.txt", 2, 5, false),
    ("jstack-25.txt", 9, 54, true),
    ("jstack-forced.txt", 2, 5, false),
    ("jstack-mixed.txt", 2, 5, false),
    ("thread-info-25.txt", 9, 51, true),
    ("thread-info-8.txt", 6, 28, true),
];

const AWKWARD: [&str; 7] = [
    "cut-at-eight.txt",
    "dropwizard.txt",
    "idea-debugger.txt",
    "idea-freeze.txt",
    "jconsole.txt",
    "log-line-between.txt",
    "unnamed-wait.txt",
];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(input: impl Read + Send) -> (Vec<Dump>, Vec<String>) {
    let (mut dumps, mut warnings) = (Vec::new(), Vec::new());
    for item in Reader::new(input).into_iter().flatten() {
        match item {
            Item::Dump(dump) => dumps.push(dump),
            Item::Warning(warning) => warnings.push(warning),
        }
    }
    (dumps, warnings)
}

/// The threads of each dump, in an input that must give no warning.
fn threads(input: impl AsRef<[u8]>) -> Vec<Vec<Thread>> {
    let (dumps, warnings) = read(input.as_ref());
    assert_eq!(warnings, [""; 0]);
    dumps.into_iter().map(|dump| dump.threads).collect()
}

fn frames(thread: &Thread) -> Vec<&str> {
    thread.frames.iter().map(|frame| &**frame).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_dialect_gives_its_threads_frames_and_deadlock() {
    for (name, thread_count, frame_count, finds_deadlock) in SAMPLES {
        let [threads] = &threads(sample(name))[..] else { panic!("{name} is one dump") };
        let frames_seen = threads.iter().map(|thread| thread.frames.len()).sum();
        assert_eq!((threads.len(), frames_seen), (thread_count, frame_count), "{name}");
        let right = threads.iter().find(|it| frames(it)[0] == "Sample.right").expect(name);
        assert_eq!(frames(right).last(), Some(&"java.lang.Thread.run"), "{name}");

        let deadlocked = threads.iter().filter(|thread| thread.deadlocked);
        let mut found: Vec<_> = deadlocked
            .map(|it| (&*it.name, it.state, it.lock.as_deref(), it.owner.as_deref()))
            .collect();
        found.sort_by_key(|(name, ..)| *name);
        let sync = "java.util.concurrent.locks.ReentrantLock$NonfairSync";
        let expected = [
            ("left", Some(State::Waiting), Some(sync), Some("right \"2\"")),
            ("right \"2\"", Some(State::Blocked), Some("java.lang.Object"), Some("left")),
        ];
        assert_eq!(found, if finds_deadlock { &expected[..] } else { &[] }, "{name}");
        assert!(threads.iter().all(|it| it.name != "idle" || it.owner.is_none()), "{name}");
    }
}

#[test]
fn ids_and_times_are_read() {
    let (dumps, _) = read(sample("javacore.txt").as_bytes());
    assert_eq!(dumps[0].time.as_deref(), Some("2025-03-04 10:20:30"));
    assert_eq!((dumps[0].threads[0].id, dumps[0].threads[0].cpu), (Some(21), Some(250_000_000)));

    let text = "\"a\" #7 [99] prio=5 cpu=1,50ms elapsed=2.25s tid=0x1f nid=99 runnable\n\tat a.B.c(B.java)\n";
    let Thread { id, cpu, age, .. } = threads(text)[0][0];
    assert_eq!((id, cpu, age), (Some(7), Some(1_500_000), Some(2_250_000_000)));
}

#[test]
fn virtual_threads_are_read_and_marked() {
    for name in ["dump-to-file-21.txt", "dump-to-file-25.txt", "dump-to-file-25.json"] {
        let threads = threads(sample(name)).remove(0);
        let marked: Vec<_> = threads.iter().filter(|thread| thread.is_virtual).collect();
        let [thread] = marked[..] else { panic!("{name} has one") };
        assert_eq!(thread.state, Some(State::Waiting), "{name}");
        assert!(frames(thread).contains(&"Sample.idle"), "{name}");
    }
}

#[test]
fn a_resaved_dump_reads_the_same() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let record = |text: &str| json!({ "@timestamp": 1, "log": text, "message": text }).to_string();
    let awkward = AWKWARD.map(|name| format!("../awkward/{name}"));
    for name in SAMPLES.iter().map(|(name, ..)| *name).chain(awkward.iter().map(String::as_str)) {
        let text = sample(name).replace("left", "l\u{e9}ft\u{1f600}");
        let each_line = |change: &dyn Fn(&str) -> String| -> Vec<u8> {
            text.lines().flat_map(|line| (change(line) + "\n").into_bytes()).collect()
        };
        let mut variants: Vec<(&str, Vec<u8>)> = vec![
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("CR", text.replace('\n', "\r").into()),
            ("double spacing", text.replace('\n', "\r\r\n").into()),
            ("spaces", text.replace('\t', "    ").into()),
            ("no-break spaces", text.replace('\t', "\u{a0} \u{a0} ").into()),
            ("no indentation", each_line(&|line| line.trim().into())),
            ("trailing spaces", each_line(&|line| format!("{line}  "))),
            ("no blank lines", text.replace("\n\n", "\n").into()),
            ("no last line end", text.trim_end().into()),
            ("BOM", format!("\u{feff}{text}").into()),
            ("UTF-16LE", utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)),
            ("UTF-16BE", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
            ("gzipped UTF-16", gzip(&utf16(&format!("\u{feff}{text}"), u16::to_le_bytes))),
            ("a log around", format!("{LOG}{text}\n{LOG}").into()),
            ("wrapper", each_line(&|it| format!("INFO | jvm 1 | 2025/03/04 10:20:30 | {it}"))),
            ("journal", each_line(&|it| format!("Mar 04 10:20:30 web-1 java[42]: {it}"))),
        ];
        if name.ends_with(".txt") {
            let docker = |it: &str| json!({ "log": format!("{it}\n") }).to_string();
            variants.push(("Docker", each_line(&docker)));
            variants.push(("only no-break spaces", text.replace(' ', "\u{a0}").into()));
            variants
                .push(("colours", each_line(&|it| format!("\x1b[1;36mweb-1 | \x1b[0m{it}\x1b[m"))));
            variants.push(("a JSON log", each_line(&record)));
            variants.push(("a JSON log in Docker's", each_line(&|it| docker(&record(it)))));
            variants.push((
                "an indented JSON log",
                each_line(&|it| format!("{:#}", json!({ "id": 1, "message": it }))),
            ));
            for (form, own, other) in [
                ("docker compose", "web-1  | ", "web-2  | "),
                ("kubectl", "[pod/web-1/app] ", "[pod/web-2/app] "),
                ("stern", "web-1 app ", "web-1 proxy "),
                ("syslog", "Mar  4 10:20:30 web java[1]: ", "Mar  4 10:20:30 web java[2]: "),
                ("CRI", "2025-03-04T10:20:30Z stdout F ", "2025-03-04T10:20:30Z stderr F "),
            ] {
                let stray =
                    format!("{other}java.io.IOException: closed\n{other}\tat a.B.c(B.java:1)");
                variants.push((form, each_line(&|it| format!("{own}{it}\n{stray}"))));
            }
        }
        let whole = record(&if name.ends_with(".txt") {
            format!("Threads:\n{text}")
        } else {
            text.clone()
        });
        variants
            .push(("one message", format!("{}\n{whole}\n{}\n", record("a"), record("b")).into()));
        let expected = threads(&text);
        for (variant, bytes) in variants {
            let (dumps, warnings) = read(&bytes[..]);
            let found: Vec<_> = dumps.into_iter().map(|dump| dump.threads).collect();
            assert_eq!((&found, warnings), (&expected, vec![]), "{name}, {variant}");
        }
    }
}

const LOG: &str = "\
10:20:29 INFO user \"bob\" id=5 logged in at home (again)
10:20:29 WARN cannot find \"x\"
java.lang.IllegalStateException: boom
\tat shop.Cart.add(Cart.java:1)
\tat java.lang.Thread.run(Thread.java:833)
";

#[test]
fn a_log_line_within_a_stack_is_passed_over() {
    let text = sample("jstack-25.txt");
    let mixed =
        text.replace("\tat Sample.left", "10:20:30 INFO served \"/cart\"\n\tat Sample.left");
    assert_eq!(threads(mixed), threads(text));
}

#[test]
fn dumps_in_a_row_are_told_apart_with_or_without_a_banner() {
    for (name, ..) in SAMPLES {
        let text = sample(name);
        assert_eq!(threads(text.repeat(3)), vec![threads(&text).remove(0); 3], "{name}");
    }
    for name in AWKWARD {
        let text = sample(&format!("../awkward/{name}"));
        assert_eq!(threads(text.repeat(3)), vec![threads(&text).remove(0); 3], "{name}");
    }
}

#[test]
fn a_mounted_virtual_thread_stands_on_its_carrier() {
    let text = "\"worker\" #9 prio=5 tid=0x1  [0x2]\n   Carrying virtual thread #20\n\
        \tat a.Continuation.run(C.java:1)\n\tat a.Worker.run(W.java:1)\n   Mounted virtual thread #20\n\
        \tat a.Job.work(J.java:1)\n\tat a.Continuation.enter(C.java:1)\n";
    let carrier = &threads(text)[0][0];
    assert_eq!(
        frames(carrier),
        ["a.Job.work", "a.Continuation.enter", "a.Continuation.run", "a.Worker.run"]
    );
    assert_eq!(carrier.state, Some(State::Runnable));
}

#[test]
fn a_dump_cut_anywhere_gives_only_whole_stacks_and_a_warning() {
    for name in ["jstack-25.txt", "dump-to-file-25.json", "javacore.txt"] {
        let text = sample(name);
        let whole = threads(&text).remove(0);
        let first_frame = text.find("Native Method)").unwrap();
        let last_frame = text.find("VM Thread").or(text.rfind(".run(")).unwrap();
        for cut in (first_frame..last_frame).step_by(7) {
            let (dumps, warnings) = read(&text.as_bytes()[..cut]);
            assert_eq!(warnings.len(), 1, "{name} cut at {cut}");
            for (found, whole) in dumps.iter().flat_map(|dump| &dump.threads).zip(&whole) {
                assert_eq!(found.frames, whole.frames, "{name} cut at {cut}");
            }
        }
    }
}

#[test]
fn a_cut_gzip_file_gives_the_dumps_before_the_cut() {
    let packed = gzip(sample("jstack-25.txt").repeat(40).as_bytes());
    let (dumps, warnings) = read(&packed[..packed.len() / 2]);
    assert!((5..40).contains(&dumps.len()), "{}", dumps.len());
    assert!(warnings.last().unwrap().starts_with("cannot be read to its end"));
}

/// Hands over its bytes a few at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], fastrand::Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let most = self.1.usize(1..200).min(buffer.len());
        self.0.read(&mut buffer[..most])
    }
}

#[test]
fn no_mutation_panics_or_depends_on_how_the_bytes_arrive() {
    let rounds = std::env::var("JSCRIPT_FUZZ_ROUNDS").map_or(400, |it| it.parse().unwrap());
    let mut samples = SAMPLES.map(|(name, ..)| sample(name).into_bytes()).to_vec();
    let awkward = AWKWARD.into_iter().chain(["two-line-name.txt", "two-services.txt"]);
    samples.extend(awkward.map(|name| sample(&format!("../awkward/{name}")).into_bytes()));
    samples.push(json!({ "message": sample("actuator.txt") }).to_string().into());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..60) {
            let at = random.usize(..=bytes.len());
            let span = at..bytes.len().min(at + random.usize(..20));
            let other = random.choice(&samples).unwrap();
            let from = random.usize(..other.len());
            let patch = match random.u8(..4) {
                0 => vec![],
                1 => vec![random.u8(..)],
                2 => random
                    .choice(["\"", "(", "\n", "\r", "é", "@", "/", ".", "{", "["])
                    .unwrap()
                    .into(),
                _ => other[from..other.len().min(from + random.usize(..120))].into(),
            };
            bytes.splice(span, patch);
        }
        if random.u8(..10) == 0 {
            bytes.splice(..0, [0xff, 0xfe]);
        }
        let at_once = read(&bytes[..]);
        assert_eq!(at_once, read(Trickle(&bytes, random)), "seed {seed}");
        assert!(at_once.0.iter().flat_map(|it| &it.threads).all(|it| !it.frames.is_empty()));
    }
}

#[test]
fn an_endless_line_does_not_hide_the_dump_after_it() {
    let text = sample("actuator.txt");
    assert_eq!(threads("x".repeat(600_000) + "\n" + &text), threads(text));
}

#[test]
fn a_folder_is_read_in_order_and_only_a_named_file_must_hold_a_dump() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    };
    write("dump-10.gz", &gzip(sample("jstack-25.txt").as_bytes()));
    write("dump-9", sample("actuator.txt").as_bytes());
    let log = write("server.log", LOG.as_bytes());
    let read = |path: PathBuf| Files::open(&[path])?.collect::<Result<Vec<_>, _>>();

    let items = read(folder.path().into()).unwrap();
    let [Item::Dump(ninth), Item::Dump(tenth), Item::Warning(warning)] = &items[..] else {
        panic!("{items:?}")
    };
    assert_eq!((ninth.threads.len(), tenth.threads.len()), (2, 9));
    assert!(warning.ends_with("server.log: skipped, as it holds no thread dump"));

    assert!(matches!(read(log), Err(Error::NoDump { .. })));
    assert!(matches!(read(write("empty", b"")), Err(Error::NoDump { .. })));
    assert!(matches!(Files::open(&[folder.path().join("missing")]), Err(Error::Read { .. })));
    assert!(
        read(write("all.zip", b"PK\x03\x04")).unwrap_err().to_string().ends_with("unpack it first")
    );
}
