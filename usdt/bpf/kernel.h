// The little of the kernel's interface that the programs use, so that no headers are needed.
// The numbers are those of <linux/bpf.h>, and never change.
#pragma once

typedef unsigned int u32;
typedef unsigned long long u64;

#define SECTION(name) __attribute__((section(name), used))
#define INLINE static inline __attribute__((always_inline))
// libbpf reads a map's definition from the types of a struct's members.
#define MAP_NUMBER(name, number) int (*name)[number]
#define MAP_TYPE(name, type) type *name

enum { MAP_RINGBUF = 27, MAP_TASK_STORAGE = 29, MAP_ARRAY = 2 };
enum { NO_PREALLOC = 1, STORAGE_CREATE = 1, RING_NO_WAKEUP = 1 };

// libbpf finds these members in the running kernel's own struct.
struct task_struct {
    char comm[16];
} __attribute__((preserve_access_index));

struct namespace_ids {
    u32 thread;
    u32 process;
};

static void *(*const map_lookup_elem)(void *map, const void *key) = (void *)1;
static u64 (*const ktime_get_ns)(void) = (void *)5;
static long (*const probe_read_user)(void *to, u32 size, u64 from) = (void *)112;
static long (*const get_ns_current_pid_tgid)(u64 device, u64 inode, struct namespace_ids *ids,
                                             u32 size) = (void *)120;
static long (*const ringbuf_output)(void *ring, void *data, u64 size, u64 flags) = (void *)130;
static void *(*const task_storage_get)(void *map, struct task_struct *task, void *value,
                                       u64 flags) = (void *)156;
static struct task_struct *(*const get_current_task_btf)(void) = (void *)158;
