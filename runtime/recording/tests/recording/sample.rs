//! A small recording with every type of the format. `tests/e2e/recording/format.rs` reads the samples
//! of all versions.

use std::time::{Duration, SystemTime};

use jscript_bus::control::{Declaration, Note, RecordedMethod};
use jscript_bus::recorded::{Move, Stamp, Step, THREAD_NAME, begin_values};
use jscript_bus::{Decoder, Mapping, Record, RecordHead, Words, create_memory, encode};
use jscript_plan::{Contents, Object, Value};
use jscript_recording::{Capture, Recorder, Tallies};

pub const SCRIPT: &str = r#"method-entry("shop.Till.add") { print(args); }
    method-return(":app") { @[path(), thrown] = stats(duration); }
    gc { print(cause); }"#;

fn every_kind_of_value() -> Value {
    let object = |class: &str, contents| {
        Value::Object(Box::new(Object { class: class.into(), contents, omitted: 1 }))
    };
    Value::List(vec![
        Value::Unit,
        Value::Bool(true),
        Value::Int(i64::MIN),
        Value::Float(0.1),
        Value::Float(f64::INFINITY),
        Value::Char('é'),
        "\"𝄞\"".into(),
        object(
            "shop.Order",
            Contents::Fields(vec![("item".into(), object("shop.Item", Contents::Unread))]),
        ),
        object("int[]", Contents::Elements(vec![Value::Int(7)])),
        object("java.util.HashMap", Contents::Entries(vec![("k".into(), Value::Int(8))])),
        Value::Path(["a", "b"].into_iter().collect()),
    ])
}

pub fn write() -> Vec<u8> {
    let (file, memory) =
        (tempfile::NamedTempFile::new().unwrap(), Mapping::new(create_memory().unwrap()).unwrap());
    let capture = Capture::new(&crate::plan(SCRIPT), false).unwrap();
    let patterns = capture.plan.patterns.clone();
    let mut recorder = Recorder::open(capture, file.path(), None, 3600).unwrap();
    recorder.note(Note::App(vec!["shop".into()]));
    for (site, name, descriptor) in [(0, "serve", "()V"), (1, "add", "(I)J")] {
        let matches = |&id: &usize| patterns[id] == [":app"] || name == "add";
        let patterns = (0..patterns.len()).filter(matches).collect();
        let [class, name, descriptor] = ["shop.Till", name, descriptor].map(String::from);
        let declared = Declaration {
            name: name.clone(),
            descriptor: descriptor.clone(),
            line: Some(10 + site),
        };
        recorder.note(Note::Source {
            class: class.clone(),
            file: "Till.java".into(),
            methods: vec![declared],
        });
        recorder.note(Note::Recorded(RecordedMethod {
            site,
            class,
            name,
            descriptor,
            patterns,
            suspends: site == 1,
        }));
    }
    recorder.begin(4242, SystemTime::UNIX_EPOCH + Duration::from_secs(1_772_370_309));
    let stamp = |is_exit, time, (site, depth)| {
        let (rule, word) = Stamp { is_exit, site, depth, time }.encode();
        (RecordHead::Rule(rule), Words::from_slice(&[word]))
    };
    let with = |rule, mut words: Words, values: &[Value]| {
        values.iter().for_each(|value| encode::value(&mut words, value));
        (RecordHead::Rule(rule), words)
    };
    let step = |step, time, id, (level, depth), cpu| {
        let (rule, words) = Move { step, time, id, level, depth, cpu }.encode();
        (RecordHead::Rule(rule), Words::from_slice(&words))
    };
    let (serve, add) = ((0, 1), (1, 2));
    for (tid, (head, payload)) in [
        (1, with(THREAD_NAME, Words::new(), &["main".into()])),
        (1, stamp(false, 1000, serve)),
        (1, with(0, begin_values(1100, add), &[every_kind_of_value()])),
        (1, stamp(false, 1100, add)),
        (1, with(3, begin_values(1400, add), &["shop.Full".into()])),
        (1, stamp(true, 1400, add)),
        (0, with(1, begin_values(1500, (0, 0)), &["System.gc()".into(), 50.into(), 4096.into()])),
        (1, stamp(true, 2000, serve)),
        (1, stamp(false, 3000, serve)),
        (9, with(THREAD_NAME, Words::new(), &["worker".into()])),
        (1, step(Step::HandOff, 3010, 1, (0, 1), 0)),
        (1, step(Step::Hold, 3011, 1, (0, 1), 0)),
        (9, step(Step::Job, 3020, 1, (0, 0), 77)),
        (9, step(Step::Release, 3021, 1, (0, 0), 0)),
        (9, stamp(false, 3030, add)),
        (9, step(Step::Open, 3031, 2, (1, 2), 0)),
        (9, step(Step::Suspend, 3040, 0, (1, 2), 0)),
        (9, step(Step::End, 3050, 0, (0, 0), 99)),
        (9, step(Step::Continuation, 3060, 2, (0, 0), 0)),
        (9, step(Step::Callback, 3061, 1, (1, 2), 0)),
        (9, step(Step::End, 3062, 0, (0, 0), 0)),
        (9, step(Step::Finish, 3070, 2, (0, 0), 0)),
        (9, stamp(true, 3080, add)),
        (9, step(Step::End, 3081, 0, (0, 0), 0)),
        (9, step(Step::Forget, 3090, 1, (0, 0), 0)),
        (9, stamp(false, 3100, serve)),
        (9, (RecordHead::ThreadEnded, Words::new())),
    ] {
        recorder
            .take(&Record { head, tid, payload: &payload }, memory.bus(), &mut Decoder::default())
            .unwrap();
    }
    let tallies = Tallies {
        dropped: 2,
        unfollowed: 3,
        disarmed: vec!["a.B.c()".into()],
        skipped: vec![("a.B.d()".into(), "native".into())],
    };
    assert!(recorder.finish(tallies, Duration::from_micros(5), false).error.is_none());
    std::fs::read(file.path()).unwrap()
}

#[test]
fn the_writer_gives_the_newest_sample() {
    let line =
        |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))) + "\n";
    let hex = String::from_iter(write().chunks(60).map(line));
    let written = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("sample.hex");
    std::fs::write(&written, &hex).unwrap();
    assert!(
        hex == include_str!("../samples/1.hex"),
        "the format has changed. If that is meant, keep the old samples and add {written:?} beside them"
    );
}
