// Preloaded into a JVM, this makes the use of freed memory fatal. A freed block is filled with a
// pattern that is no valid pointer, and held back for a while. It must still have that pattern when
// it is let go, and when the program exits.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xdb, MOST_BLOCKS = 1 << 20, MOST_BYTES = 192 << 20, LARGEST_BLOCK = 16 << 10 };

extern void __libc_free(void *block);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned char *held[MOST_BLOCKS];
static size_t oldest, count, bytes;
static atomic_bool has_halted;

static void let_oldest_go(void) {
    unsigned char *block = held[oldest];
    size_t size = malloc_usable_size(block);
    if (block[0] != POISON || memcmp(block, block + 1, size - 1) != 0) {
        (void)fprintf(stderr, "a freed block of %zu bytes was written to\n", size);
        abort();
    }
    __libc_free(block);
    oldest = (oldest + 1) % MOST_BLOCKS;
    count--;
    bytes -= size;
}

void free(void *block) {
    size_t size = block == NULL ? 0 : malloc_usable_size(block);
    if (size == 0 || size > LARGEST_BLOCK || has_halted) {
        __libc_free(block);
        return;
    }
    memset(block, POISON, size);
    pthread_mutex_lock(&lock);
    while (count == MOST_BLOCKS || bytes > MOST_BYTES) {
        let_oldest_go();
    }
    held[(oldest + count++) % MOST_BLOCKS] = block;
    bytes += size;
    pthread_mutex_unlock(&lock);
}

// HotSpot writes no report when the C++ runtime aborts.
static void tell_stack(int signal_number) {
    void *frames[64];
    backtrace_symbols_fd(frames, backtrace(frames, 64), 2);
    (void)signal(signal_number, SIG_DFL);
}

__attribute__((constructor)) static void watch_for_aborts(void) {
    // The first walk loads a library, which a handler must not.
    void *frame;
    (void)backtrace(&frame, 1);
    (void)signal(SIGABRT, tell_stack);
}

// Stands in front of the JVM's, whose own tear-down cannot bear poison: JDK 8 frees its counters
// while a thread that waits for a monitor still adds to one.
void JVM_Halt(int status) {
    has_halted = 1;
    pthread_mutex_lock(&lock);
    while (count > 0) {
        let_oldest_go();
    }
    pthread_mutex_unlock(&lock);
    (void)fputs("freed memory is intact\n", stderr);
    ((void (*)(int))dlsym(RTLD_NEXT, "JVM_Halt"))(status);
}
