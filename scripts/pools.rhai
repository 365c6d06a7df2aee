//! Who waits for a connection or a worker, and who holds them, for how long.
//!
//!     $ jscript run pools --pid 4242 --for 30s
//!     Waits, by who asked
//!       count    sum    min    avg    max  pool    who
//!           5  513ms  103ms  103ms  103ms  jobs-*  jdbc.Starved.flood:118
//!           1  113ms  113ms  113ms  113ms  hikari  jdbc.Starved.queueUp:74
//!     ...
param workers = true;  /// Also executors. Each job costs a stack walk and three events.
param older = false;   /// At the end, find what refers to each open connection, however old. Pauses the JVM.
param app = "";        /// The application's own methods; by default, all but well-known libraries.
param top = 15;        /// How many rows to show in each table.

import "frames" as frames;
import "lib/order" as order;

const OWN = frames::own(app);
const EARLIER = "(before tracing)";

const HIKARI = "?com.zaxxer.hikari.pool.HikariPool";
const DBCP = ["?org.apache.commons.dbcp2", "?org.apache.tomcat.dbcp.dbcp2"];
const TOMCAT = "?org.apache.tomcat.jdbc.pool.ConnectionPool";
const TAKE = [
    `${HIKARI}.getConnection(long), ${TOMCAT}.borrowConnection(int, String, String)`,
    each(DBCP, ".PoolingDataSource.getConnection()"),
];
const GIVE = [`${HIKARI}.recycle, ${TOMCAT}.returnConnection`, each(DBCP, ".PoolableConnection.close")];
// A pool also closes connections that nobody holds.
const DROP = [`${HIKARI}.closeConnection, ${TOMCAT}.release`, each(DBCP, ".PoolableConnection.reallyClose")];
const HANDLES = [
    "?+com.zaxxer.hikari.pool.ProxyConnection, ?org.apache.tomcat.jdbc.pool.DisposableConnectionFacade",
    each(DBCP, ".PoolingDataSource$PoolGuardConnectionWrapper"),
];

const JDK_EXECUTOR = if workers { ["?java.util.concurrent.ThreadPoolExecutor"] } else { [] };
const TOMCAT_EXECUTOR = if workers { ["?org.apache.tomcat.util.threads.ThreadPoolExecutor"] } else { [] };
const EXECUTORS = JDK_EXECUTOR + TOMCAT_EXECUTOR;
// The innermost of these tells whether a worker has a job that was queued.
const WORKER = [
    each(EXECUTORS, ".runWorker"), each(EXECUTORS, ".getTask"),
    "java.util.concurrent.ScheduledThreadPoolExecutor$ScheduledFutureTask.run",
];

fn each(owners, member) {
    let all = [];
    for owner in owners { all.push(owner + member); }
    all
}

fn with_overrides(member) {
    let all = each(EXECUTORS, member);
    for at in 0..all.len { all[at].replace("?", "?+"); }
    all
}

// `pool-1-thread-7` is one of `pool-1-thread-*`.
fn family(name) {
    let letters = (name ?? "(executor)").to_chars();
    let end = letters.len;
    while end > 0 && letters[end - 1] >= '0' && letters[end - 1] <= '9' { end -= 1; }
    if end == letters.len { name ?? "(executor)" } else { name.sub_string(0, end) + "*" }
}

// What the probes saw, until its turn comes.
let events = assoc();

fn add(pid, ts, tid, event) {
    event.ts = ts;
    event.tid = order::key(pid, tid);
    event.item = order::key(pid, event.item);
    event.executor = order::key(pid, event.executor);
    let place = order::place(this, ts);
    this[place] = event;
}

// DBCP's pools have no names, so they are numbered.
let numbered = assoc();

fn name_of(pool) {
    let name = this[pool] ?? `DBCP-${this.len() + 1}`;
    this[pool] = name;
    name
}

method-entry(TAKE) {
    let pool = receiver["poolName"] ?? receiver["poolProperties"].name ?? numbered.name_of([pid, id(receiver["pool"])]);
    events.add(pid, ts, tid, #{ kind: "ask", pool: pool, name: thread_name, who: frame(OWN) ?? family(thread_name) });
}

method-return(TAKE) /thrown == ()/ {
    let item = if matches(class, "*.dbcp2.*") { id(retval["connection"]) } else { id(retval["poolEntry"]) ?? id(retval) };
    events.add(pid, ts, tid, #{ kind: "take", item: item });
}

method-return(TAKE) /thrown != ()/ {
    let size = len(receiver["connectionBag"].sharedList) ?? len(receiver["pool"]["allObjects"]) ?? receiver["size"].value;
    events.add(pid, ts, tid, #{ kind: "take", failure: thrown, size: size });
}

method-entry(GIVE) {
    let pool = receiver["poolName"] ?? receiver["poolProperties"].name ?? numbered.name_of([pid, id(receiver["pool"])]);
    events.add(pid, ts, tid, #{ kind: "give", item: id(args[0]) ?? id(receiver), pool: pool });
}

method-entry(DROP) { events.add(pid, ts, tid, #{ kind: "give", item: id(args[0]) ?? id(receiver) }); }

method-entry(each(EXECUTORS, ".execute(Runnable)")) {
    events.add(pid, ts, tid, #{
        kind: "queue", executor: id(receiver), item: id(args[0]),
        worker: receiver.workers[0].thread.name, who: frame(OWN) ?? family(thread_name),
    });
}

// A scheduled job waits for its time, not for a worker.
method-entry(with_overrides(".beforeExecute")) /!matches(class_of(receiver.workQueue), "*$DelayedWorkQueue")/ {
    events.add(pid, ts, tid, #{ kind: "begin", executor: id(receiver), item: id(args[1]), name: thread_name });
}

method-entry(with_overrides(".afterExecute")) /!matches(class_of(receiver.workQueue), "*$DelayedWorkQueue")/ {
    events.add(pid, ts, tid, #{ kind: "finish", name: thread_name });
}

// Tomcat's executor tries again after `reject`, and throws if that fails too.
method-entry(each(JDK_EXECUTOR, ".reject")) {
    events.add(pid, ts, tid, #{ kind: "unqueue", executor: id(receiver), item: id(args[0]), failure: "rejected" });
}

method-return(each(TOMCAT_EXECUTOR, ".execute(Runnable)")) /thrown != ()/ {
    events.add(pid, ts, tid, #{ kind: "unqueue", executor: id(receiver), item: id(args[0]), failure: "rejected" });
}

method-return(each(EXECUTORS, ".remove")) /retval == true/ {
    events.add(pid, ts, tid, #{ kind: "unqueue", executor: id(receiver), item: id(args[0]) });
}

// These two take the oldest jobs off a queue; the second only while its executor runs.
method-return(each(EXECUTORS, ".drainQueue")) {
    events.add(pid, ts, tid, #{ kind: "discard", executor: id(receiver), count: len(retval) ?? 0 });
}

method-entry(each(EXECUTORS, "$DiscardOldestPolicy.rejectedExecution")) /args[1].ctl.value < 0/ {
    events.add(pid, ts, tid, #{ kind: "discard", executor: id(args[1]), count: 1 });
}

// What began before tracing has no events, and shows only on the stacks. Virtual threads may be too many to ask.
sample(1s) /!is_virtual/ {
    events.add(pid, ts, tid, #{
        kind: "sample", name: thread_name, at: frame(OWN), wants: frame(TAKE),
        has_job: matches(frame(WORKER), "*.runWorker*"),
    });
}

object(HANDLES) /older && (receiver["connection"] != () || receiver["next"] != () || receiver["poolEntry"].state == 1)/ {
    @open[retainers()] = count();
}

// By thread: the connection that it waits for, its job or else `false`, and its last sample.
let asking = assoc();
let working = assoc();
let seen = assoc();
// By connection.
let held = assoc();
// A job may be queued many times. So each has turns, from its oldest to before its next.
let turns_of = assoc();
let queued = assoc();
// By executor.
let discarded = assoc();
// By pool: what its older holders had at the last failure.
let notes = #{};

tick(1s), END {
    // It starts as `ts`, so that what is made of it shows as a time.
    let now = ts;
    for place in order::due(events, ts, probe) {
        let event = events.remove(place);
        let by = event.tid;
        // The wait or the hold that this event ends.
        let wait = ();
        let hold = ();
        now = event.ts;
        switch event.kind {
            "ask" => { asking[by] = event; seen[by] = (); }
            "take" if by in asking => {
                wait = asking.remove(by);
                if event.failure == () { held[event.item] = wait + #{ ts: now }; }
                if event.size != () {
                    let old = event.size;
                    for it in held.values() { if it.pool == wait.pool { old -= 1; } }
                    if old > 0 { notes[wait.pool] = `${old} of its ${event.size} connections`; }
                }
            }
            "give" => {
                hold = held.remove(event.item) ?? if event.pool != () { earlier(event.pool) };
            }
            "queue" => {
                let job = [event.executor, event.item];
                let turns = turns_of[job] ?? [0, 0];
                queued[job + [turns[1]]] = event;
                turns_of[job] = [turns[0], turns[1] + 1];
            }
            // An override may call `super.beforeExecute`, which is the same beginning.
            "begin" | "unqueue" if event.kind == "unqueue" || (working[by] ?? false) == false => {
                let job = [event.executor, event.item];
                let turns = turns_of.remove(job) ?? [0, 1];
                let begins = event.kind == "begin";
                wait = queued.remove(job + [if begins { turns[0] } else { turns[1] - 1 }]);
                if begins { turns[0] += 1; } else { turns[1] -= 1; }
                if turns[0] < turns[1] { turns_of[job] = turns; }
                if begins {
                    wait = (wait ?? earlier(())) + #{ pool: family(event.name) };
                    working[by] = wait + #{ ts: now, tid: by, name: event.name };
                } else {
                    wait = if wait != () && event.failure != () { wait + #{ pool: family(wait.worker) } };
                }
            }
            "finish" if working[by] != false => {
                hold = working[by] ?? earlier(family(event.name));
                working[by] = false;
            }
            "discard" => { discarded[event.executor] = event.count + (discarded[event.executor] ?? 0); }
            "sample" => {
                if by in asking { event.wants = (); }
                seen[by] = if event.at != () || event.wants != () || event.has_job { event };
            }
        }
        if wait != () {
            let pool = wait.pool;
            let who = wait.who;
            let failure = event.failure;
            if failure != () { @failures[pool, who, failure] = stats(now - wait.ts); }
            else { @waits[pool, who] = stats(now - wait.ts); }
        }
        if hold != () {
            let pool = hold.pool;
            let who = hold.who;
            @holds[pool, who] = stats(now - hold.ts);
        }
    }
}

fn earlier(pool) {
    #{ pool: pool, who: EARLIER, ts: 0 }
}

END {
    let waits = asking.values();
    let holds = held.values() + working.values().filter(|it| it != false);
    let jobs = queued.values();
    jobs.sort(|one, other| one.ts - other.ts);
    for job in jobs {
        let gone = discarded[job.executor] ?? 0;
        if gone > 0 { discarded[job.executor] = gone - 1; } else { waits.push(job + #{ pool: family(job.worker) }); }
    }
    for it in seen.values() {
        if it.ts < ts - 2s { continue; }
        if it.wants != () {
            let kind = it.wants.split(".")[-2];
            waits.push(#{ pool: `(a ${kind})`, who: it.at ?? family(it.name), ts: 0 });
        }
        if it.has_job && it.tid !in working { holds.push(it + earlier(family(it.name))); }
    }
    for it in waits {
        let pool = it.pool;
        let who = it.who;
        @waiting[pool, who] = stats(ts - it.ts);
    }
    for it in holds {
        let pool = it.pool;
        let who = it.who;
        let thread_name = it.name;
        let sample = seen[it.tid];
        let now_in = if sample != () && sample.ts >= it.ts && sample.ts >= ts - 2s { sample.at } ?? "";
        @holding[pool, who, thread_name, now_in] = stats(ts - it.ts);
    }

    table(@waits, #{ title: "Waits, by who asked", limit: top });
    if @failures.len() > 0 { table(@failures, #{ title: "Waits that failed", limit: top }); }
    if @waiting.len() > 0 { table(@waiting, #{ title: "Still waiting", limit: top }); }
    table(@holds, #{ title: "Held and given back, by who asked", limit: top });
    if @holding.len() > 0 { table(@holding, #{ title: "Still held", limit: top }); }
    if older { tree(@open, #{ title: "What refers to the open connections" }); }
    for pool in notes.keys() {
        let cure = if older { "" } else { " To see what refers to them, add older=true." };
        print(`When ${pool} ran out, ${notes[pool]} had been held since before tracing.${cure}`);
    }
}
