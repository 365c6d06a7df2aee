//! A call context moves from one thread to another.

use crate::rig::{Mode, Rig, rows};

#[test]
fn a_thread_goes_on_in_a_captured_context_and_then_in_its_own() {
    let script = r#"method-return("app.Work.hash") {
        @[task("app.Work.serve"), depth("app.Work.serve"), caller, tid] = sum(duration)
    }
    method-return(["app.Work.load", "app.Work.store"]) / duration < 0 / { print(name) }"#;
    for mode in [Mode::Fast, Mode::General, Mode::Host] {
        let mut rig = Rig::new(script, mode);
        rig.call(1, "serve", 2);
        let (serve, load) = (rig.enter(1, "serve", 0), rig.enter(1, "load", 0));
        let context = rig.with_thread(1, |_, thread| thread.capture());
        // The context outlives the calls that it was captured in, and any thread can hold it.
        [load, serve].into_iter().for_each(|open| rig.exit(open));
        let context = std::thread::spawn(move || context).join().unwrap();

        let store = rig.enter(2, "store", 0);
        let room = rig.engine.budget.left();
        let own =
            rig.with_thread(2, |engine, thread| thread.resume(engine, context.clone())).unwrap();
        rig.with_thread(2, |engine, thread| thread.restore(engine, own));
        assert_eq!(rig.engine.budget.left(), room);

        let own = rig.with_thread(2, |engine, thread| thread.resume(engine, context)).unwrap();
        rig.call(2, "hash", 40);
        rig.with_thread(2, |engine, thread| thread.restore(engine, own));
        rig.call(2, "hash", 6);
        rig.exit(store);
        let expected = [r#"[0,0,"app.Work.store",2] 6"#, r#"[2,3,"app.Work.load",2] 40"#];
        assert_eq!(rows(rig), expected, "{mode:?}");
    }
}
