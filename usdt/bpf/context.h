// Reads a thread's Java call context from the target's memory. agent/bus/src/os_threads.rs is the
// writer's side of these structs. The target may write anything there: it misleads only itself.
#pragma once

#include "kernel.h"

#define OS_THREADS 32768
#define OS_THREAD_PROBES 16
#define OS_THREAD_STRIDE 4099
#define IN_AGENT (1ULL << 32)
#define SLOT_BYTES 128
#define RINGS 2
#define MAX_ANSWERS 12

struct java_thread {
    u64 tid;
    u64 name;
    u64 slot;
};

struct os_thread {
    u64 key;
    u64 has_switched;
    struct java_thread own;
    struct java_thread mounted;
};

struct slot {
    u64 owner;
    u64 gate;
    u64 delegate;
    u64 busy;
    u64 unused;
    u64 answers;
};

// Addresses in the target; `Places` in Rust.
struct places {
    u64 slots;
    u64 os_threads;
    u64 ring_ends[RINGS];
};

// `Context` in Rust.
struct context {
    u64 tid;
    u64 name;
    u64 gate;
    u64 ring_end;
    char comm[16];
    u64 answers[MAX_ANSWERS];
};

enum outcome { WANTED, UNWANTED, UNREADABLE };

// Leaves `thread` zero if the agent does not know the thread.
INLINE long find_os_thread(const struct places *places, u32 id, struct os_thread *thread) {
    for (u32 probe = 0; probe < OS_THREAD_PROBES; probe++) {
        u64 index = (id + probe * OS_THREAD_STRIDE) % OS_THREADS;
        long error = probe_read_user(thread, sizeof *thread,
                                     places->os_threads + index * sizeof *thread);
        if (error || thread->key == 0 || (u32)thread->key == id) return error;
    }
    *thread = (struct os_thread){};
    return 0;
}

// The agent's threads are `jscript` and `jscript-...`.
INLINE int is_agent_thread(const char *comm) {
    const u64 letters = 0x007470697263736aULL; // "jscript", little-endian
    u64 start = *(const u64 *)comm;
    return start == letters || start == (letters | (u64)'-' << 56);
}

// For the current thread, whose id in its own namespace is `id`. An event is unwanted if it is the
// agent's own, or if `gate` has bits and none of them is open.
INLINE enum outcome read_context(const struct places *places, u32 id, u64 gate, u64 answers,
                                 struct context *context) {
    struct task_struct *task = get_current_task_btf();
    __builtin_memcpy(context->comm, task->comm, sizeof context->comm);
    if (is_agent_thread(context->comm)) return UNWANTED;

    struct os_thread thread;
    if (find_os_thread(places, id, &thread)) return UNREADABLE;
    if (thread.key & IN_AGENT) return UNWANTED;
    struct java_thread java = thread.own;
    if (thread.mounted.tid) java = thread.mounted;

    struct slot slot = {};
    if (java.slot && probe_read_user(&slot, sizeof slot, places->slots + java.slot * SLOT_BYTES))
        return UNREADABLE;
    // An ending thread has given up its slot.
    if (slot.owner >> 24 != java.tid) slot = (struct slot){};
    if (slot.busy || (gate && !(slot.gate & gate))) return UNWANTED;

    context->tid = java.tid ? java.tid : -(u64)id;
    context->name = java.name;
    context->gate = slot.gate;
    context->ring_end = 0;
    u64 ring_end = java.tid % RINGS ? places->ring_ends[1] : places->ring_ends[0];
    if (slot.owner && probe_read_user(&context->ring_end, sizeof(u64), ring_end)) return UNREADABLE;
    __builtin_memset(context->answers, 0, sizeof context->answers);
    if (slot.answers && answers <= MAX_ANSWERS &&
        probe_read_user(context->answers, answers * sizeof(u64), slot.answers))
        return UNREADABLE;
    return WANTED;
}
