//! Module: what stands out in why's tree, in plain words.

// A method is worth a line if this much of the time is its own.
const LEAST_SHARE = 0.1;
const MOST_LINES = 3;
// Queries grow with the data, so repeated ones are worth a line sooner.
const LEAST_FOR_QUERIES = 0.02;
// A call stands out if its caller makes it this often, or once in this many calls.
const MANY = 10;
const SELDOM = 5;

// How the names begin of the methods in which a thread waits for input and output.
const NETWORK = ["sun.nio.ch.", "java.net.", "sun.net.", "sun.security.ssl.", "jdk.internal.net.", "io.netty.channel."];
const FILES = ["sun.nio.ch.File", "sun.nio.ch.UnixFile", "sun.nio.fs.", "java.io.File", "java.io.RandomAccessFile", "java.io.UnixFile"];
const CONCURRENT_LOCKS = "java.util.concurrent.locks.";
// How the names end of those in which it waits for other threads.
const FUTURES = ["Future.get", "Future.join", "Task.get", "Task.join", "Thread.join", "Latch.await", ".invokeAll"];

const FOR_OTHERS = "waiting for other threads";
const OUTSIDE = "libraries, outside the application's methods";

// `rows` are the largest of `@calls[path(root)] = stats(duration)`, `tasks` and `queued` the rows of
// `stats(duration)` and `sum(queued)` at `task-end`, and `search` is what `search()` gives.
fn describe(rows, tasks, queued, search) {
    let calls = by_path(rows, search.own);
    let whole = calls.values().reduce(|sum, node| sum + node.own_time, 0.0);
    if tasks.is_empty() || whole == 0.0 { return without_tasks(search.samples); }
    let tasks = tasks[0].value;
    let counted = if tasks.count == 1 { "1 task" } else { `${tasks.count} tasks` };
    let took = `${fmt_time(tasks.avg)} on average and ${fmt_time(tasks.max)} at most`;
    let lines = [`${counted} ran under one set of methods, and took ${took}.`];
    if !search.settled { lines[0] += " The search had not settled."; }
    lines + off_threads(tasks.sum.to_float(), whole, queued[0].value)
        + heaviest(calls, whole, search) + repeated(calls, whole, search.samples)
}

// The time that tasks spend on no thread.
fn off_threads(in_all, in_calls, queued) {
    let lines = [];
    if queued >= LEAST_SHARE * in_all {
        lines.push(`The work that they hand off waits for a thread or a timer, for ${percent(queued / in_all)} of their time.`);
    }
    let between = (in_all - in_calls - queued) / in_all;
    if between >= 2 * LEAST_SHARE {
        lines.push(`For ${percent(between)} of their time no thread works for them: they await an asynchronous reply.`);
    }
    if in_calls < (1 - 2 * LEAST_SHARE) * in_all { lines.push("The shares below are of the time on threads."); }
    lines
}

// Each path with its caller's, the time that no callee has, and the method that this time is laid to.
fn by_path(rows, own) {
    let calls = #{};
    for row in rows {
        let path = row.key[0];
        if type_of(path) != "array" || path.is_empty() { continue; }
        let owner = path.len - 1;
        while owner >= 0 && path[owner] !in own { owner -= 1; }
        let caller = min(path.len - 2, if owner == path.len - 1 { path.len } else { owner });
        while caller > 0 && path[caller] !in own { caller -= 1; }
        calls[path.to_string()] = #{
            name: path[-1], count: row.value.count, time: row.value.sum, own_time: row.value.sum,
            handed_off: row.handed_off ?? 0,
            parent: if path.len > 1 { path.extract(0, path.len - 1).to_string() },
            caller: if path.len > 1 { path.extract(0, max(caller, 0) + 1).to_string() },
            owner: if owner >= 0 || own.is_empty() { path[owner] } else { OUTSIDE },
        };
    }
    for node in calls.values() {
        if node.parent != () && node.parent in calls {
            calls[node.parent].own_time = max(0, calls[node.parent].own_time - node.time + node.handed_off);
        }
    }
    calls
}

fn heaviest(calls, whole, search) {
    let own = search.own;
    let times = #{};
    for node in calls.values() { times[node.owner] = (times[node.owner] ?? 0) + node.own_time; }
    let hands_off = calls.values().some(|node| node.handed_off > 0);
    let causes = [];
    let waits = [];
    for (name, rank) in largest_first(times).extract(0, MOST_LINES) {
        if rank > 0 && times[name] < LEAST_SHARE * whole { break; }
        let its = search.samples.filter(|sample| if name == OUTSIDE { sample.method !in own } else { sample.method == name });
        let line = `${percent(times[name] / whole)} is in ${name}${activity(its, name)}.${rarity(calls, name)}`;
        // What it waits for has a line of its own.
        if hands_off && line.contains(`: ${FOR_OTHERS}`) { waits.push(line); } else { causes.push(line); }
    }
    causes + waits
}

// Such as ": asleep in java.lang.Thread.sleep, at line 12".
fn activity(samples, name) {
    let kinds = tally(samples, |sample| kind(sample));
    let all = kinds.values().reduce(|sum, share| sum + share, 0.0);
    let parts = [];
    for (commonest, rank) in largest_first(kinds).extract(0, 2) {
        let share = kinds[commonest] / all;
        if rank > 0 && share < 0.25 { break; }
        let its = samples.filter(|sample| kind(sample) == commonest);
        let callee = usual(tally(its, |sample| sample.callee ?? ""));
        let place = usual(tally(its, |sample| place(sample, name)));
        let part = if share < 0.75 { `${percent(share)} of that ${commonest}` } else { commonest };
        if callee != "" && callee != name { part += ` in ${callee}`; }
        parts.push(if place == "" { part } else { `${part}, at ${place}` });
    }
    parts.reduce(|text, part| if text == "" { `: ${part}` } else { `${text}; ${part}` }, "")
}

fn kind(sample) {
    if sample.state == "BLOCKED" { return "waiting for a lock"; }
    // On a virtual thread, only the way into the JDK tells one wait from another.
    for frame in [sample.jdk ?? "", sample.innermost ?? ""] {
        if frame.ends_with(".sleep") { return "asleep"; }
        if frame.starts_with(CONCURRENT_LOCKS) && frame.contains("Lock.") { return "waiting for a lock"; }
        if FUTURES.some(|end| frame.ends_with(end)) { return FOR_OTHERS; }
        if FILES.some(|start| frame.starts_with(start)) { return "waiting for a file"; }
        if NETWORK.some(|start| frame.starts_with(start)) { return "waiting for the network"; }
    }
    if sample.state == "RUNNABLE" { "on the CPU" } else { "waiting" }
}

fn place(sample, name) {
    if sample.line == () { return ""; }
    if sample.own == name { `line ${sample.line}` } else { `${sample.own}:${sample.line}` }
}

// For a method that few calls lead to, though it holds much of the time.
fn rarity(calls, name) {
    let its = calls.values().filter(|node| node.name == name);
    if its.is_empty() { return ""; }
    let node = its.reduce(|most, node| if node.time > most.time { node } else { most }, its[0]);
    let caller = node;
    while caller.caller != () && caller.caller in calls && caller.count < SELDOM * node.count {
        caller = calls[caller.caller];
    }
    if caller.count < SELDOM * node.count { return ""; }
    let once_in = (caller.count.to_float() / node.count).round().to_int();
    ` It runs once in ${once_in} calls of ${caller.name}, for ${fmt_time(node.time / node.count)}.`
}

// The outermost calls that the application's methods make many times over.
fn repeated(calls, whole, samples) {
    let times = #{};
    for key in calls.keys() {
        let caller = calls[key].caller;
        if caller != () && caller in calls { times[key] = calls[key].count.to_float() / calls[caller].count; }
    }
    let queries = calls.keys();
    queries.retain(|key| is_query(calls[key].name));
    let shares = #{};
    let lines = #{};
    for key in times.keys() {
        let node = calls[key];
        let share = node.time / whole;
        let is_outermost = node.parent == node.caller || (times[node.parent] ?? 0) < MANY;
        if times[key] < MANY || share < LEAST_FOR_QUERIES || !is_outermost { continue; }
        let below = key.sub_string(0, key.len - 1);
        let runs_queries = queries.some(|query| query.starts_with(below) && 2 * calls[query].count >= node.count)
            || samples.some(|sample| sample.method == node.name && is_query(sample.callee ?? ""));
        if share < LEAST_SHARE && !runs_queries { continue; }
        let how_often = `${times[key].round().to_int()} times in each call of ${calls[node.caller].name}`;
        let verdict = if runs_queries { ": an N+1 query" } else { "" };
        lines[key] = `${node.name} is called ${how_often}, for ${percent(share)} of the time${verdict}.`;
        shares[key] = share;
    }
    largest_first(shares).extract(0, 2).map(|key| lines[key])
}

fn is_query(name) {
    name.contains("Statement.execute")
}

fn without_tasks(samples) {
    if samples.is_empty() {
        return ["No task ran, and no thread was busy. Try again under load, or name the start with root=PATTERN."];
    }
    let names = tally(samples, |sample| sample.own ?? sample.callee ?? "");
    let lines = ["No task ran from start to end. By samples of the busy threads:"];
    for name in largest_first(names).extract(0, MOST_LINES) {
        let its = samples.filter(|sample| (sample.own ?? sample.callee ?? "") == name);
        lines.push(`${percent(names[name])} is in ${name}${activity(its, name)}.`);
    }
    lines
}

// The samples' shares, by what `key` gives for each.
fn tally(samples, key) {
    let shares = #{};
    for sample in samples {
        let name = key.call(sample);
        shares[name] = (shares[name] ?? 0.0) + sample.share;
    }
    shares
}

// The key that has half of a tally, or else "".
fn usual(shares) {
    let all = shares.values().reduce(|sum, share| sum + share, 0.0);
    let commonest = largest_first(shares)[0];
    if 2.0 * shares[commonest] >= all { commonest } else { "" }
}

fn largest_first(numbers) {
    let keys = numbers.keys();
    keys.sort(|a, b| if numbers[a] > numbers[b] { -1 } else if numbers[a] < numbers[b] { 1 } else { 0 });
    keys
}

fn percent(share) {
    `${(100.0 * share).round().to_int()}%`
}
