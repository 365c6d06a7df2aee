//! Module: what stands out in why's tree, in plain words.

// A method is worth a line if this much of the time is its own.
const LEAST_SHARE = 0.1;
const MOST_LINES = 3;
// A call stands out if its caller makes it this often, or once in this many calls.
const MANY = 10;
const SELDOM = 5;

// How the names begin of the methods in which a thread waits for input and output.
const NETWORK = ["sun.nio.ch.", "java.net.", "sun.net.", "sun.security.ssl.", "jdk.internal.net.", "io.netty.channel."];
const FILES = ["sun.nio.ch.File", "sun.nio.ch.UnixFile", "sun.nio.fs.", "java.io.File", "java.io.RandomAccessFile", "java.io.UnixFile"];
const OUTSIDE = "libraries, outside the application's methods";
const CONCURRENT_LOCKS = "java.util.concurrent.locks.";

// `rows` are those of `@calls[path(root)] = stats(duration)`, and `search` is what `search()` gives.
fn describe(rows, search) {
    let calls = by_path(rows, search.own);
    let tasks = 0;
    let whole = 0.0;
    for node in calls.values() {
        whole += node.own_time;
        if node.parent == () { tasks += node.count; }
    }
    if tasks == 0 || whole == 0.0 { return without_tasks(search.samples); }
    let counted = if tasks == 1 { "1 task" } else { `${tasks} tasks` };
    let lines = [`${counted} ran under one set of methods, and took ${fmt_time(whole / tasks)} on average.`];
    if !search.settled { lines[0] += " The search had not settled."; }
    lines + heaviest(calls, whole, search) + repeated(calls, whole, search.samples)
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
            name: path[-1], depth: path.len, count: row.value.count, time: row.value.sum, own_time: row.value.sum,
            parent: if path.len > 1 { path.extract(0, path.len - 1).to_string() },
            caller: if path.len > 1 { path.extract(0, max(caller, 0) + 1).to_string() },
            owner: if owner >= 0 || own.is_empty() { path[owner] } else { OUTSIDE },
        };
    }
    for node in calls.values() {
        if node.parent != () && node.parent in calls {
            calls[node.parent].own_time = max(0, calls[node.parent].own_time - node.time);
        }
    }
    calls
}

fn heaviest(calls, whole, search) {
    let own = search.own;
    let times = #{};
    for node in calls.values() { times[node.owner] = (times[node.owner] ?? 0) + node.own_time; }
    let lines = [];
    for (name, rank) in largest_first(times).extract(0, MOST_LINES) {
        if rank > 0 && times[name] < LEAST_SHARE * whole { break; }
        let its = search.samples.filter(|sample| if name == OUTSIDE { sample.method !in own } else { sample.method == name });
        lines.push(`${percent(times[name] / whole)} is in ${name}${activity(its, name)}.${rarity(calls, name)}`);
    }
    lines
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
    let is_repeated = |node| node.caller != () && node.caller in calls && node.count >= MANY * calls[node.caller].count;
    let found = #{};
    let keys = calls.keys();
    for key in keys {
        let node = calls[key];
        if node.time < LEAST_SHARE * whole || !is_repeated.call(node) { continue; }
        let parent = calls[node.parent];
        if node.parent == node.caller || parent == () || !is_repeated.call(parent) { found[key] = node.time; }
    }
    largest_first(found).extract(0, 2).map(|key| {
        let node = calls[key];
        let caller = calls[node.caller];
        let times = (node.count.to_float() / caller.count).round().to_int();
        let line = `${node.name} is called ${times} times in each call of ${caller.name}, for ${percent(node.time / whole)} of the time`;
        let below = key.sub_string(0, key.len - 1);
        let queries = keys.some(|other| other.starts_with(below) && is_query(calls[other].name) && 2 * calls[other].count >= node.count);
        let seen = samples.some(|sample| sample.method == node.owner && node.owner == node.name && is_query(sample.callee ?? ""));
        line + if queries || seen { ": an N+1 query." } else { "." }
    })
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
