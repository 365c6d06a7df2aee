//! A call context moves from one thread to another.

use jscript_engine::{HandOff, Work, tasks};

use crate::rig::{Mode, Rig, rows};

const MODES: [Mode; 3] = [Mode::Fast, Mode::General, Mode::Host];

fn hand_off(rig: &Rig, tid: u64) -> HandOff {
    let held = rig.with_thread(tid, |engine, thread| {
        tasks::hand_off(engine, thread, Work::Job).map(|it| it.holding(engine, thread))
    });
    held.unwrap()
}

/// Runs a piece of work, on a thread that is never off the CPU.
fn piece(rig: &mut Rig, tid: u64, hand_off: Option<HandOff>, work: impl FnOnce(&mut Rig)) {
    let clock = rig.engine.clone();
    let cpu = || Some(clock.clock.ticks());
    let left = rig.with_thread(tid, |engine, thread| {
        let left = tasks::tags(thread).len();
        tasks::begin(engine, thread, hand_off, 0, &cpu);
        left
    });
    work(rig);
    rig.with_thread(tid, |engine, thread| tasks::end(engine, thread, left, &cpu));
}

#[test]
fn a_thread_goes_on_in_a_captured_context_and_then_in_its_own() {
    let script = r#"method-return("app.Work.hash") {
        @[task("app.Work.serve"), depth("app.Work.serve"), caller, tid] = sum(duration)
    }
    method-return(["app.Work.load", "app.Work.store"]) / duration < 0 / { print(name) }"#;
    for mode in MODES {
        let mut rig = Rig::new(script, mode);
        rig.call(1, "serve", 2);
        let (serve, load) = (rig.enter(1, "serve", 0), rig.enter(1, "load", 0));
        let job = hand_off(&rig, 1);
        // The context outlives the calls that it was captured in, and any thread can hold it.
        [load, serve].into_iter().for_each(|open| rig.exit(open));
        let job = std::thread::spawn(move || job).join().unwrap();

        let store = rig.enter(2, "store", 0);
        piece(&mut rig, 2, Some(job), |rig| {
            rig.call(2, "hash", 40);
            piece(rig, 2, None, |rig| rig.call(2, "hash", 8));
        });
        rig.call(2, "hash", 6);
        rig.exit(store);
        let expected =
            [r#"[0,0,"",2] 8"#, r#"[0,0,"app.Work.store",2] 6"#, r#"[2,3,"app.Work.load",2] 40"#];
        assert_eq!(rows(rig), expected, "{mode:?}");
    }
}

#[test]
fn a_task_ends_with_its_last_piece_and_adds_up_their_times() {
    let script = r#"task-end("app.Work.serve") { @[task, args[0], tid, duration, queued, cpu_time] = count() }"#;
    for mode in MODES {
        let mut rig = Rig::new(script, mode);
        let serve = rig.enter(1, "serve", 7);
        let [helped, late, dropped] = [(); 3].map(|()| hand_off(&rig, 1));
        rig.engine.clock.advance(10);
        piece(&mut rig, 1, Some(helped), |rig| rig.engine.clock.advance(20));
        piece(&mut rig, 1, None, |rig| rig.engine.clock.advance(1000));
        rig.exit(serve);
        rig.engine.clock.advance(70);
        piece(&mut rig, 2, Some(late), |rig| rig.engine.clock.advance(400));
        rig.engine.clock.advance(5000);
        rig.with_thread(3, |engine, thread| dropped.release(engine, thread));
        rig.call(2, "serve", 4);
        assert_eq!(rows(rig), ["[1,7,1,1500,1110,430] 1", "[2,0,2,4,0,4] 1"], "{mode:?}");
    }
}

#[test]
fn a_row_tells_which_of_its_calls_were_handed_off() {
    let script = r#"method-return("app.Work.*") /within("app.Work.serve")/ { @[path("app.Work.serve")] = sum(duration) }"#;
    for mode in MODES {
        let mut rig = Rig::new(script, mode);
        let serve = rig.enter(1, "serve", 0);
        rig.call(1, "load", 2);
        let job = hand_off(&rig, 1);
        rig.engine.clock.advance(10);
        piece(&mut rig, 2, Some(job), |rig| {
            for _ in 0..2 {
                let load = rig.enter(2, "load", 0);
                rig.call(2, "hash", 20);
                rig.exit(load);
            }
        });
        rig.exit(serve);
        let all = rig.finish().concat();
        let load = r#""app.Work.load"]],"value":42,"hand_offs":{"count":2,"sum":40,"queued":10}}"#;
        assert!(all.contains(load) && all.matches("hand_offs").count() == 1, "{mode:?} {all}");
    }
}
