//! The fast path, the general one and the host give the same answers.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::rig::{Mode, Open, Rig, rows};

const METHODS: [&str; 5] = ["serve", "load", "parse", "store", "hash"];
const MODES: [Mode; 3] = [Mode::Fast, Mode::General, Mode::Host];

const PREDICATES: &[&str] = &[
    "",
    "",
    "",
    r#"/ within("app.Work.serve") /"#,
    r#"/ within("app.Work.serve") && depth("app.Work.serve") <= 3 /"#,
    r#"/ task("app.Work.serve") == 2 /"#,
    r#"/ task("app.Work.load") > 3 && duration > 500 /"#,
    "/ duration > 1us /",
    "/ self_time < 300 /",
    "/ args[0] > 5 /",
    r#"/ caller == "app.Work.load" /"#,
    r#"/ name != "app.Work.hash" /"#,
];
const ACTIONS: &[&str] = &[
    "@ = hist(duration)",
    "@[name] = hist(duration)",
    "@[name] = count()",
    "@[name] = max(duration)",
    "@[path()] = sum(duration)",
    r#"@[path("app.Work.serve")] = sum(duration)"#,
    "@[path()] = sum(self_time)",
    "@[name] = avg(self_time)",
    "@[caller, name] = min(duration - self_time)",
    "@[args[0]] = sum(duration)",
    "@[tid, depth()] = lhist(duration, 0, 5000, 10)",
    "print(duration)",
    "print(name)",
];
const OTHER_CLAUSES: &[&str] = &[
    "",
    "",
    "",
    r#"method-entry("app.Work.*") { print("in") }"#,
    r#"method-entry("app.Work.hash") / within("app.Work.load") / { @entries[name] = count() }"#,
    r#"method-return("app.Work.store") { @stored[path()] = sum(self_time) }"#,
];

/// Three threads take turns at calls of any depth.
fn play(rig: &mut Rig, seed: u64, steps: usize) {
    let mut random = Rng::with_seed(seed);
    let mut stacks: [Vec<Open>; 3] = Default::default();
    for step in 0..steps {
        let thread = random.usize(..3);
        let scale = random.u32(2..12);
        rig.engine.clock.advance(2 * random.u64(..1 << scale));
        if random.usize(..12) >= stacks[thread].len() {
            let name = METHODS[random.usize(..METHODS.len())];
            stacks[thread].push(rig.enter(thread as u64 + 1, name, random.i64(0..10)));
        } else {
            let returns = random.usize(1..=stacks[thread].len());
            (0..returns).for_each(|_| rig.exit(stacks[thread].pop().unwrap()));
        }
        if step % 250 == 0 {
            rig.read_events();
        }
    }
    stacks.into_iter().flat_map(|stack| stack.into_iter().rev()).for_each(|open| rig.exit(open));
}

#[test]
fn every_path_gives_the_same_results_for_random_calls() {
    let mut instances = BTreeMap::<String, u64>::new();
    let pairs = PREDICATES.iter().flat_map(|it| ACTIONS.iter().map(move |action| (it, action)));
    for (seed, (predicate, action)) in (0..).zip(pairs) {
        let other = Rng::with_seed(seed).choice(OTHER_CLAUSES).unwrap();
        let script = format!("method-return(\"app.Work.*\") {predicate} {{ {action} }}\n{other}");
        // A leaf call can add to a row only once its thread has been busy enough to reserve a shard.
        let steps = if predicate.is_empty() { 2000 } else { 600 };
        let [fast, general, host] = MODES.map(|mode| {
            let mut rig = Rig::new(&script, mode);
            play(&mut rig, seed, steps);
            rig.instances
                .iter()
                .for_each(|(name, runs)| *instances.entry(name.clone()).or_default() += runs);
            rig.finish()
        });
        assert!(host.len() > 1, "nothing fired: {script}");
        assert_eq!(general, host, "seed {seed}: {script}");
        assert_eq!(fast, host, "seed {seed}: {script}");
    }
    for call in ["leaf", "blocking"] {
        let served = instances.keys().filter(|name| name.starts_with(call));
        assert_eq!(served.count(), 8, "{instances:#?}");
    }
}

#[test]
fn durations_and_self_times_are_what_the_clock_says() {
    for (value, expected) in [("duration", [130, 100]), ("self_time", [30, 100])] {
        for mode in MODES {
            let script = format!(r#"method-return("app.Work.*") {{ @[name] = sum({value}) }}"#);
            let mut rig = Rig::new(&script, mode);
            let load = rig.enter(1, "load", 0);
            rig.engine.clock.advance(10);
            rig.call(1, "parse", 40);
            rig.call(1, "parse", 60);
            rig.engine.clock.advance(20);
            rig.exit(load);
            let [load, parse] = expected;
            let expected =
                [format!(r#"["app.Work.load"] {load}"#), format!(r#"["app.Work.parse"] {parse}"#)];
            assert_eq!(rows(rig), expected, "{value}, {mode:?}");
        }
    }
}
