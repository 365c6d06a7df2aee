//! Module: spells out the cycles of deadlocked threads, for wordcloud, flame and threads.

// A deadlocked thread, to add to a map of them.
fn wait(tid, name, lock, owner, frames) {
    let waits = #{};
    waits[`${tid} ${name}`] = #{ tid: tid, name: name, lock: lock, owner: owner, frame: waiting_frame(frames) };
    waits
}

// Takes the values of that map. Gives a line for each cycle, and one for each thread in it.
fn describe(waits) {
    let lines = [];
    while !waits.is_empty() {
        let cycle = [waits.shift()];
        while cycle[-1].owner != cycle[0].name {
            let next = owner_of(cycle[-1], waits);
            if next == () { break; }
            cycle.push(waits.remove(next));
        }
        let names = "";
        for it in cycle { names += `${it.name} -> `; }
        lines.push(`Deadlock: ${names}${cycle[-1].owner}`);
        for it in cycle {
            lines.push(`  ${it.name} waits in ${it.frame} for a ${it.lock ?? "lock"} that ${it.owner} holds`);
        }
    }
    lines
}

// An owner is known by its name. Of threads that share it, the one started nearest is the likeliest.
fn owner_of(waiter, waits) {
    let best = ();
    let nearest = ();
    for (it, index) in waits {
        let distance = abs((it.tid ?? 0) - (waiter.tid ?? 0));
        if it.name == waiter.owner && (best == () || distance < nearest) {
            best = index;
            nearest = distance;
        }
    }
    best
}

// The innermost frame that is not the JDK's locking code.
fn waiting_frame(frames) {
    for index in range(frames.len - 1, 0, -1) {
        let frame = frames[index];
        if !frame.ends_with(".Unsafe.park") && !frame.starts_with("java.util.concurrent.locks.") {
            return frame;
        }
    }
    frames[0]
}
