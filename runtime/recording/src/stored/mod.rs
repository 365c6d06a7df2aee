//! The stored format, which docs/recording.md describes. Every later release must open it, so a
//! type's name, and the order and meaning of its columns, never change. New types, and new columns at
//! a type's end, keep the version.
//!
//! No column is an array, on which the `jfr print` of JDK 11 fails, nor a struct of our own, for which
//! Mission Control makes a new event type in each chunk.

pub mod about;
pub mod values;

use jscript_bus::recorded::Step;
use jscript_jfr::Column::{self, Constant, Duration, Plain, StartTime};
use jscript_jfr::{Declaration, Role, Schema};

/// Readers refuse a later one.
pub const VERSION: u64 = 1;
/// Starts the name of each of our types.
pub const PREFIX: &str = "jscript.";

const STRING: &str = "java.lang.String";
const EVENT_THREAD: Column = Constant("eventThread", "Event Thread", THREAD.name);
const VALUES: Column = Constant("values", "Values", JSON.name);
/// The values that are paths or stacks, which are long and often the same.
const PATHS: Column = Constant("paths", "Paths", JSON.name);
/// The member of those two that has what was read at a call's entry.
pub const ON_ENTRY: &str = "onEntry";
const CALL_COLUMNS: &[Column] =
    &[StartTime, Duration, EVENT_THREAD, Constant("method", "Method", METHOD.name), VALUES, PATHS];

const fn declare(
    number: u64,
    role: Role,
    [name, label]: [&'static str; 2],
    columns: &'static [Column],
) -> Declaration {
    Declaration { id: Schema::FIRST_ID + number, name, label, role, columns }
}

pub const THREAD: Declaration = declare(
    0,
    Role::Struct,
    ["java.lang.Thread", "Thread"],
    &[
        Plain("javaName", "Java Thread Name", STRING),
        Plain("javaThreadId", "Java Thread Id", "long"),
    ],
);
pub const CLASS: Declaration =
    declare(1, Role::Struct, ["java.lang.Class", "Java Class"], &[Plain("name", "Name", STRING)]);
pub const METHOD: Declaration = declare(
    2,
    Role::Struct,
    ["jdk.types.Method", "Java Method"],
    &[
        Constant("type", "Type", CLASS.name),
        Plain("name", "Name", STRING),
        Plain("descriptor", "Descriptor", STRING),
    ],
);
pub const TEXT: Declaration =
    declare(3, Role::Simple, ["jscript.types.Text", "Text"], &[Plain("text", "Text", STRING)]);
pub const JSON: Declaration =
    declare(4, Role::Simple, ["jscript.types.Json", "JSON"], &[Plain("json", "JSON", STRING)]);

/// A chunk's first event.
pub const RECORDING: Declaration = declare(
    5,
    Role::Event,
    ["jscript.Recording", "Recording"],
    &[
        StartTime,
        Plain("version", "Version", "int"),
        Plain("sequence", "Sequence", "long"),
        Plain("about", "About", STRING),
    ],
);
/// One follows for each method that the chunk names.
pub const TRACED: Declaration = declare(
    6,
    Role::Event,
    ["jscript.TracedMethod", "Traced Method"],
    &[
        StartTime,
        Constant("method", "Method", METHOD.name),
        Plain("patterns", "Patterns", STRING),
        Plain("file", "Source File", STRING),
        Plain("line", "First Line", "int"),
        Plain("suspends", "Can Suspend", "boolean"),
    ],
);
pub const CALL: Declaration = declare(7, Role::Event, ["jscript.Call", "Call"], CALL_COLUMNS);
pub const OPEN_CALL: Declaration =
    declare(8, Role::Event, ["jscript.OpenCall", "Call in Progress"], CALL_COLUMNS);
pub const LOST_CALL: Declaration =
    declare(9, Role::Event, ["jscript.LostCall", "Call with No Exit"], CALL_COLUMNS);
pub const EVENT: Declaration = declare(
    10,
    Role::Event,
    ["jscript.Event", "Event"],
    &[StartTime, EVENT_THREAD, Constant("probe", "Probe", TEXT.name), VALUES, PATHS],
);
pub const THREAD_GONE: Declaration =
    declare(11, Role::Event, ["jscript.ThreadGone", "Thread Gone"], &[StartTime, EVENT_THREAD]);
/// A chunk's last event.
pub const CHECKSUM: Declaration = declare(
    12,
    Role::Event,
    ["jscript.Checksum", "Checksum"],
    &[StartTime, Plain("crc32", "CRC-32", "long")],
);
pub const SUSPENDED_CALL: Declaration =
    declare(13, Role::Event, ["jscript.SuspendedCall", "Call That Suspended"], CALL_COLUMNS);
pub const HAND_OFF: Declaration = declare(
    14,
    Role::Event,
    ["jscript.HandOff", "Hand-Off"],
    &[
        StartTime,
        EVENT_THREAD,
        Constant("step", "Step", TEXT.name),
        Plain("id", "Id", "long"),
        Plain("level", "Level", "int"),
        VALUES,
        PATHS,
    ],
);

/// Those of [`HAND_OFF`].
pub const STEPS: [(Step, &str); 10] = [
    (Step::HandOff, "hand off"),
    (Step::Open, "open"),
    (Step::Hold, "hold"),
    (Step::Release, "release"),
    (Step::Job, "job"),
    (Step::Callback, "callback"),
    (Step::Continuation, "continuation"),
    (Step::End, "end"),
    (Step::Finish, "finish"),
    (Step::Forget, "forget"),
];
/// The value of a step that is the thread's CPU clock.
pub const CPU_CLOCK: &str = "cpu_clock";

pub fn schema(utc_offset: i32) -> Schema {
    let types = [THREAD, CLASS, METHOD, TEXT, JSON];
    let events = [RECORDING, TRACED, CALL, OPEN_CALL, LOST_CALL, EVENT, THREAD_GONE, CHECKSUM];
    let all = types.into_iter().chain(events).chain([SUSPENDED_CALL, HAND_OFF]);
    Schema::new(&Vec::from_iter(all), "jscript", utc_offset)
}
