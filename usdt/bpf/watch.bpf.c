// Sends one process's system calls and waits to the host, each with its Java call context.
// The context is read when the call or the wait begins, while the thread's memory is at hand.

#include "context.h"

#define SYSCALLS 1024
// Stands in an event for the number of a system call.
#define OFF_CPU SYSCALLS

// `Watcher::config` writes it.
struct config {
    u64 namespace_device;
    u64 namespace_inode;
    u64 process;
    u64 answers;
    u64 syscall_gate;
    u64 off_cpu_gate;
    u64 off_cpu_at_least;
    u64 syscalls[SYSCALLS / 64];
    struct places places;
};

// `Event` in Rust. The host gets only the answers that are in use.
struct event {
    u64 what;
    u64 began;
    u64 ended;
    u64 result;
    struct context context;
};

// A thread's events that have begun; `began` is 0 where none has.
struct pending {
    struct event syscall;
    struct event off_cpu;
};

struct {
    MAP_NUMBER(type, MAP_ARRAY);
    MAP_NUMBER(max_entries, 1);
    MAP_TYPE(key, u32);
    MAP_TYPE(value, struct config);
} configs SECTION(".maps");

struct {
    MAP_NUMBER(type, MAP_ARRAY);
    MAP_NUMBER(max_entries, 1);
    MAP_TYPE(key, u32);
    MAP_TYPE(value, u64);
} dropped SECTION(".maps");

struct {
    MAP_NUMBER(type, MAP_TASK_STORAGE);
    MAP_NUMBER(map_flags, NO_PREALLOC);
    MAP_TYPE(key, int);
    MAP_TYPE(value, struct pending);
} threads SECTION(".maps");

struct {
    MAP_NUMBER(type, MAP_RINGBUF);
    MAP_NUMBER(max_entries, 16 << 20);
} events SECTION(".maps");

// The kernel lets only programs under a GPL-compatible licence read a process's memory.
char LICENSE[] SECTION("license") = "Dual MIT/GPL";

INLINE void *only_value(void *map) {
    u32 key = 0;
    return map_lookup_elem(map, &key);
}

INLINE void count_dropped(void) {
    u64 *count = only_value(&dropped);
    if (count) __sync_fetch_and_add(count, 1);
}

// Begins an event on the current thread, if that is one of the target's.
INLINE void begin(const struct config *config, u64 what, u64 gate) {
    struct namespace_ids ids;
    if (get_ns_current_pid_tgid(config->namespace_device, config->namespace_inode, &ids,
                                sizeof ids) || ids.process != config->process)
        return;
    struct pending *pending = task_storage_get(&threads, get_current_task_btf(), 0, STORAGE_CREATE);
    if (!pending) return count_dropped();
    struct event *event = what == OFF_CPU ? &pending->off_cpu : &pending->syscall;
    // The kernel skips a program that is already running on the same core.
    if (event->began) count_dropped();
    event->began = 0;
    switch (read_context(&config->places, ids.thread, gate, config->answers, &event->context)) {
    case WANTED:
        event->what = what;
        event->began = ktime_get_ns();
        break;
    case UNREADABLE:
        count_dropped();
        break;
    case UNWANTED:
        break;
    }
}

INLINE void end(struct event *event, u64 result) {
    if (!event->began) return;
    event->ended = ktime_get_ns();
    event->result = result;
    const struct config *config = only_value(&configs);
    if (!config) return;
    u64 answers = config->answers;
    u64 at_least = event->what == OFF_CPU ? config->off_cpu_at_least : 0;
    if (answers <= MAX_ANSWERS && event->ended - event->began >= at_least) {
        u64 size = __builtin_offsetof(struct event, context.answers) + answers * sizeof(u64);
        // The host polls, which spares the target the cost of waking it.
        if (ringbuf_output(&events, event, size, RING_NO_WAKEUP)) count_dropped();
    }
    event->began = 0;
}

// Arguments: the registers, the number.
SECTION("tp_btf/sys_enter") int jscript_enter(u64 *arguments) {
    const struct config *config = only_value(&configs);
    u64 number = arguments[1];
    if (config && number < SYSCALLS && config->syscalls[number / 64] >> number % 64 & 1)
        begin(config, number, config->syscall_gate);
    return 0;
}

// Arguments: the registers, the result. Only the target's threads have storage.
SECTION("tp_btf/sys_exit") int jscript_exit(u64 *arguments) {
    struct pending *pending = task_storage_get(&threads, get_current_task_btf(), 0, 0);
    if (pending) end(&pending->syscall, arguments[1]);
    return 0;
}

// Arguments: whether it is a preemption, the current thread, the next one.
SECTION("tp_btf/sched_switch") int jscript_switch(u64 *arguments) {
    const struct config *config = only_value(&configs);
    if (config) begin(config, OFF_CPU, config->off_cpu_gate);
    struct pending *next = task_storage_get(&threads, (struct task_struct *)arguments[2], 0, 0);
    if (next) end(&next->off_cpu, 0);
    return 0;
}
