//! Dumps that are easy to misread, each with its right reading.

use jscript_dumps::{Item, Reader, Thread};
use serde_json::json;

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/awkward/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A line for each thread and each warning, and `--` after each dump.
fn read(text: &str) -> Vec<String> {
    let lines = |item| match item {
        Item::Dump(dump) => dump.threads.iter().map(describe).chain(["--".into()]).collect(),
        Item::Warning(warning) => vec![warning],
    };
    Reader::new(text.as_bytes()).unwrap().flat_map(lines).collect()
}

fn describe(thread: &Thread) -> String {
    let methods = thread.frames.iter().map(|frame| frame.rsplit('.').next().unwrap());
    format!(
        "{} {}{}{}{}: {}{}",
        thread.name,
        thread.state.unwrap().name(),
        thread.lock.as_ref().map(|lock| format!(" on {lock}")).unwrap_or_default(),
        thread.owner.as_ref().map(|owner| format!(" for {owner}")).unwrap_or_default(),
        if thread.deadlocked { "!" } else { "" },
        methods.collect::<Vec<_>>().join(","),
        if thread.is_truncated { "..." } else { "" },
    )
}

const DEADLOCK: [&str; 3] = [
    "left BLOCKED on shop.Stock for right-日本!: take,add,größe",
    "right-日本 BLOCKED on shop.Cart for left!: size,refill,adds two items",
    "--",
];

#[test]
fn a_thread_in_wait_does_not_own_the_monitor_that_it_lists() {
    let text = sample("unnamed-wait.txt");
    let expected = [
        "holder RUNNABLE: put",
        "blocked BLOCKED on shop.Queue for holder: put",
        "sleeper WAITING on shop.Queue: wait,wait,take",
        "--",
    ];
    assert_eq!(read(&text), expected);
    let unnamed = "\t- waiting on <no object reference available>\n";
    assert_eq!(read(&text.replace(unnamed, "")), expected);

    // Whichever of its two monitors another thread holds, it still holds the other.
    let last_lock = text.rfind("\t- locked").unwrap();
    let another = "\t- locked <0x20> (a shop.Cart)\n";
    let waiter = "\"waiter\" #23 prio=5 tid=0x4 nid=0x2d waiting for monitor entry\n\
        \tat a.B.c(B.java)\n\t- waiting to lock <0x20> (a shop.Cart)\n\nJNI";
    for at in [last_lock, text.find("\nJNI").unwrap()] {
        let found = read(&[&text[..at], another, &text[at..]].concat().replace("JNI", waiter));
        assert_eq!(found[..3], expected[..3]);
        assert_eq!(found[3], "waiter BLOCKED on shop.Cart for sleeper: c");
    }

    let unheld = text.replacen("\t- locked <0x00000000f0000010> (a shop.Queue)\n", "", 1);
    assert_eq!(read(&unheld)[1], "blocked BLOCKED on shop.Queue: put");
    let notified = text.replace("waiting on <no", "waiting to re-lock in wait() <no");
    let notified = notified.replace("WAITING", "BLOCKED");
    assert_eq!(read(&notified)[2], "sleeper BLOCKED on shop.Queue for holder: wait,wait,take");
}

#[test]
fn a_name_may_take_several_lines() {
    let text = sample("two-line-name.txt");
    for name in ["query: SELECT n\nFROM t", "a\n\n\"b\" c\nd \"e\"", "a\n"] {
        let text = text.replace("query: SELECT n\nFROM t", name);
        let expected = ["report RUNNABLE: sum", &format!("{name} BLOCKED on shop.Db: query"), "--"];
        for prefix in ["", "web-1 | ", "10:20:30 INFO "] {
            let text: String = text.lines().map(|line| format!("{prefix}{line}\n")).collect();
            assert_eq!(read(&text), expected, "{prefix}");
        }
    }
}

#[test]
fn a_log_line_ends_no_stack_and_an_exception_adds_no_frame() {
    let text = sample("log-line-between.txt");
    assert_eq!(read(&text), DEADLOCK);
    let trace = "java.io.IOException: closed\n\tat other.Mailer.send(Mailer.java:8)";
    for between in [
        "\t- eliminated <0x00000000f0000030> (a java.lang.Error)",
        "\t- eliminated <owner is scalar replaced> (a java.io.IOException)",
        "ERROR shop.ValidationError - bad",
        "WARN retry after java.io.IOException: closed",
        "INFO - waiting on bob@ab",
        "java.lang.OutOfMemoryError: Java heap space",
        &format!("{trace}\n\tat java.lang.Thread.run(Thread.java:833)"),
        &format!("{trace}\nCaused by: {trace}\n\t... 3 more"),
    ] {
        let line = "10:00:00.201 WARN  shop.ErrorController - page not found";
        assert_eq!(read(&text.replace(line, between)), DEADLOCK, "{between}");
    }
}

#[test]
fn each_services_lines_make_its_own_dump() {
    let text = sample("two-services.txt");
    assert_eq!(read(&text), DEADLOCK);
    let own = text.lines().filter(|line| line.starts_with("web-1"));
    let both: String = own.map(|it| format!("{it}\n{}\n", it.replace("web-1", "web-2"))).collect();
    assert_eq!(read(&both), [DEADLOCK, DEADLOCK].concat());
}

#[test]
fn a_stack_that_its_writer_cut_is_marked() {
    let request = "request WAITING on java.util.concurrent.CountDownLatch$Sync: \
        park,park,acquire,acquireSharedInterruptibly,await,borrowConnection,load,list...";
    assert_eq!(read(&sample("cut-at-eight.txt")), [request, "--"]);
}

#[test]
fn other_tools_dumps_give_their_deadlocks() {
    let (left, right) = (
        "left BLOCKED on shop.Stock for right!: take",
        "right BLOCKED on shop.Cart for left!: size",
    );
    let both = |of_left, of_right| vec![format!("{left}{of_left}"), format!("{right}{of_right}")];
    let others = vec!["busy RUNNABLE: sum,run".into(), "in-native RUNNABLE: readBytes,run".into()];
    for (name, threads) in [
        ("dropwizard.txt", both("", "")),
        ("idea-debugger.txt", both(",add,run", ",refill,run")),
        ("idea-freeze.txt", [both(",add", ",refill"), others].concat()),
        ("jconsole.txt", both(",add", ",refill")),
    ] {
        assert_eq!(read(&sample(name)), [threads, vec!["--".into()]].concat(), "{name}");
    }
}

#[test]
fn an_owner_is_told_from_its_namesake_by_its_id() {
    let namesake = "\"right\" id=14 state=RUNNABLE\n    at a.B.c(B.java:1)\n";
    let found = read(&(sample("dropwizard.txt") + namesake));
    assert_eq!(found[0], "left BLOCKED on shop.Stock for right!: take");
}

#[test]
fn one_message_may_hold_a_dump_of_any_size() {
    let frames = "\tat a.B.c(B.java:1)\n".repeat(30_000);
    let record = json!({ "message": format!("\"a\" Id=1 RUNNABLE\n{frames}") }).to_string() + "\n";
    let piece = |bytes| json!({ "log": str::from_utf8(bytes).unwrap() }).to_string() + "\n";
    let in_docker: String = record.as_bytes().chunks(16 << 10).map(piece).collect();
    for text in [&record, &in_docker] {
        assert_eq!(read(text), [&format!("a RUNNABLE: {}", ["c"; 30_000].join(",")), "--"]);
    }
}

#[test]
fn lines_that_are_not_understood_are_counted() {
    let text = sample("log-line-between.txt");
    let odd =
        text.replace("\tat shop.Web.größe(Web.java:3)", "\t- pinned <0x1> (a a.B)\n\tat a.B.c");
    let warning =
        r#"2 lines in dumps were not understood; the first is line 11: "- pinned <0x1> (a a.B)""#;
    assert_eq!(read(&odd).last().unwrap(), warning);

    // The frames under a header that was missed are not the last thread's.
    let found = read(&text.replace("\"right-日本\"", "right"));
    assert_eq!(found[..2], ["left BLOCKED on shop.Stock: take,add,größe", "--"]);
    assert!(found[2].contains("the first is line 13: \"right #21"), "{found:?}");
}
