//! No damage makes the reader panic or hang, and none to our own files goes unnoticed.

use jscript_harness::Jdk;
use jscript_plan::Plan;
use jscript_recording::{Pause, Recording, Replay};

/// `JSCRIPT_FUZZ=N` multiplies the seeds.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("JSCRIPT_FUZZ").map_or(1, |times| times.parse().unwrap())
}

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng, keeps_length: bool) {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        let end = (at + random.usize(1..12)).min(bytes.len());
        match random.u8(..if keeps_length { 4 } else { 7 }) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes[at] = random.u8(..),
            2 => bytes[at..end].fill(*random.choice(&[0, 0x7f, 0xff]).unwrap()),
            3 => bytes[at] = bytes[at].wrapping_add(1),
            4 => bytes.truncate(at + 1),
            5 => drop(bytes.drain(at + 1..end)),
            _ => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        }
    }
}

/// Whether it was played with no damage found; `None` if it was refused.
fn play(bytes: &[u8], plan: &Plan) -> Option<bool> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (recording, memory) =
        (Recording::open(file.path()).ok()?, jscript_bus::create_memory().unwrap());
    let mut replay = Replay::new(recording, (plan, false), 0..u64::MAX, memory).ok()?.unwrap();
    while replay.play(u64::MAX) != Pause::Ended {
        replay.recycle(replay.collect(false).unwrap_or_default());
    }
    Some(replay.recording.damage.is_empty() && replay.recording.is_closed())
}

#[test]
fn every_change_to_our_own_file_is_noticed() {
    let (whole, plan) = (crate::sample::write(), crate::plan(crate::sample::SCRIPT));
    assert_eq!(play(&whole, &plan), Some(true));
    for seed in seeds(400) {
        let mut bytes = whole.clone();
        mutate(&mut bytes, &mut fastrand::Rng::with_seed(seed), false);
        assert!(bytes == whole || play(&bytes, &plan) != Some(true), "seed {seed}");
    }
}

#[test]
fn nonsense_under_a_true_checksum_does_no_harm() {
    let (whole, plan) = (crate::sample::write(), crate::plan(crate::sample::SCRIPT));
    let last = &whole[u64::from_be_bytes(*whole[8..].first_chunk().unwrap()) as usize..];
    let metadata = u64::from_be_bytes(*last[24..].first_chunk().unwrap()) as usize;
    let sealed = |mut chunk: Vec<u8>| {
        let sum = u64::from(crc32fast::hash(&chunk));
        chunk.extend((0..5).map(|at| (sum >> (7 * at)) as u8 & 0x7f | u8::from(at < 4) << 7));
        chunk
    };
    let played = seeds(1500).filter(|&seed| {
        // Most go to the events and their constants.
        let (mut start, rest) = (
            last[..last.len() - 5].to_vec(),
            if seed % 4 == 0 { last.len() - 5 } else { metadata },
        );
        let rest = start.split_off(rest);
        mutate(&mut start, &mut fastrand::Rng::with_seed(seed), true);
        play(&sealed([start, rest].concat()), &plan).is_some()
    });
    assert!(played.count() > 200);

    let mut later = last[..last.len() - 5].to_vec();
    // The first event's version follows its size, its type and its start time.
    later[68 + 5 + 1 + 1] += 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, sealed(later)).unwrap();
    assert!(
        Recording::open(file.path()).is_err_and(|why| why.contains("in version 2 of the format"))
    );
}

#[test]
fn damage_to_the_jdks_file_does_no_harm() {
    let (Some(jdk), file) = (Jdk::find(25), tempfile::NamedTempFile::new().unwrap()) else {
        return;
    };
    let start = format!(
        "-XX:StartFlightRecording:settings=profile,method-trace=recorded.Mixed,filename={}",
        file.path().display()
    );
    let mut jvm = jdk.target("recorded.Mixed").flag(start).start();
    // The JVM flushes once a second.
    (0..2).for_each(|_| _ = jvm.round());
    std::thread::sleep(std::time::Duration::from_secs(2));
    jvm.quit();
    let plan = crate::plan(
        r#"method-return(":app") { @calls[path()] = stats(duration); }
        sample, alloc-sample, lock-wait { @stacks[stack(), thread_name, frame("recorded.*"), walltime] = count(); }
        gc { @pauses[cause] = sum(duration); }"#,
    );
    let whole = std::fs::read(file.path()).unwrap();
    assert_eq!(play(&whole, &plan), Some(true));
    // The JVM has flushed at least once, and all before that is whole.
    assert_eq!(play(&whole[..whole.len() - 10], &crate::plan("gc {}")), Some(false));
    let played = seeds(120).filter(|&seed| {
        let (mut bytes, random) = (whole.clone(), &mut fastrand::Rng::with_seed(seed));
        (0..1 + seed % 8).for_each(|_| mutate(&mut bytes, random, seed % 4 != 0));
        play(&bytes, &plan).is_some()
    });
    assert!(played.count() > 10);
}
