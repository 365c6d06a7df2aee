//! No bytes make the reader or the weaver panic.

use jscript_weaver::{ClassFile, LoadedPool, replace_in_constants, weave, with_methods_apart};

use crate::advice::{Everything, SILENT};
use crate::folder::fixture;

/// Tells whether anything was woven.
fn exercise(bytes: &[u8]) -> bool {
    let _ = replace_in_constants(bytes, &[("java", "j"), ("", "x")]);
    let _ = with_methods_apart(bytes, "java/lang/Object");
    let _ = LoadedPool::parse(&bytes[10..]).map(|pool| pool.allocations(bytes));
    let Ok(class) = ClassFile::parse(bytes) else { return false };
    let _ = (class.super_name(), class.interfaces(), class.annotations(), class.source_file());
    for method in class.methods() {
        let _ = (class.method_annotations(method), class.first_line(method));
        let _ = (class.allocations(method), class.calls_own_constructor(method));
    }
    let woven = weave(&class, SILENT, &mut Everything::default()).ok().and_then(|it| it.bytes);
    woven.inspect(|bytes| assert!(ClassFile::parse(bytes).is_ok())).is_some()
}

#[test]
fn damaged_classes_are_woven_or_refused() {
    let rounds = std::env::var("JSCRIPT_FUZZ_ROUNDS").map_or(10_000, |text| text.parse().unwrap());
    let seeds = ["Awkward", "Awkward$Derived", "Locking", "Described"].map(fixture);
    let mut woven = 0;
    for round in 0..rounds {
        let mut random = fastrand::Rng::with_seed(round);
        let mut bytes = seeds[random.usize(..seeds.len())].clone();
        // Version 49 takes the weaver down its path for code without frames.
        bytes[7] = if random.bool() { 49 } else { 52 };
        for _ in 0..random.usize(1..6) {
            // The code is in the second half.
            let from = if random.bool() { bytes.len() / 2 } else { 0 };
            let at = random.usize(from..bytes.len());
            bytes[at] = match random.u8(..3) {
                0 => random.u8(..),
                1 => bytes[at].wrapping_add_signed(random.i8(-3..4)),
                _ => [0, 0x7f, 0x80, 0xff][random.usize(..4)],
            };
        }
        let outcome = std::panic::catch_unwind(|| exercise(&bytes));
        woven += u64::from(outcome.unwrap_or_else(|_| panic!("round {round} panicked")));
    }
    assert!(woven > rounds / 10 && woven < rounds, "{woven} of {rounds} were woven");
}

#[test]
fn every_truncation_is_refused() {
    let bytes = fixture("Described");
    assert!((0..bytes.len()).all(|length| ClassFile::parse(&bytes[..length]).is_err()));
}
