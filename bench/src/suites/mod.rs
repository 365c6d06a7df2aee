//! What is measured, one module for each topic.

mod budget;
mod builds;
mod calls;
mod cases;
mod growth;
mod hand_offs;
mod host;
mod kernel;
mod memory;
mod profiles;
mod programs;
mod recording;
mod sampling;
mod services;
mod starting;
mod truthfulness;
mod virtual_threads;
mod why;

use crate::report::Report;

pub struct Suite {
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&mut Report),
}

pub const SUITES: &[Suite] = &[
    Suite { name: "calltree", title: "The call tree", run: calls::call_tree },
    Suite { name: "calls", title: "Added cost for each call", run: calls::clauses },
    Suite { name: "fields", title: "Reading fields", run: calls::fields },
    Suite { name: "clock", title: "Without the cycle counter", run: calls::system_clock },
    Suite { name: "methods", title: "Many methods", run: calls::many_methods },
    Suite { name: "arthas", title: "Beside Arthas", run: calls::beside_arthas },
    Suite { name: "btrace", title: "Beside BTrace, on JDK 21", run: calls::beside_btrace },
    Suite {
        name: "threads",
        title: "Two threads, and after the trace",
        run: calls::threads_and_afterwards,
    },
    Suite { name: "streaming", title: "Events to the host", run: calls::streaming },
    Suite { name: "record", title: "Recording each call", run: recording::cost },
    Suite { name: "replay", title: "Playing a recording", run: recording::replaying },
    Suite { name: "builds", title: "Beside another build", run: builds::run },
    Suite { name: "host", title: "Clauses in the host", run: host::run },
    Suite { name: "programs", title: "Whole programs", run: programs::run },
    Suite { name: "services", title: "Requests, statements and pools", run: services::run },
    Suite { name: "budget", title: "A budget on Tomcat", run: budget::on_tomcat },
    Suite { name: "budget-h2", title: "A budget on H2", run: budget::on_h2 },
    Suite { name: "budget-boot", title: "A budget on Spring Boot", run: budget::on_spring_boot },
    Suite { name: "why", title: "`why` on Tomcat", run: why::on_tomcat },
    Suite { name: "why-h2", title: "`why` on H2", run: why::on_h2 },
    Suite { name: "why-boot", title: "`why` on Spring Boot", run: why::on_spring_boot },
    Suite { name: "why-shares", title: "`why` beside a profiler", run: why::shares },
    Suite { name: "starting", title: "Starting a trace", run: starting::run },
    Suite { name: "shares", title: "True times", run: truthfulness::run },
    Suite { name: "sampling", title: "Word clouds", run: sampling::run },
    Suite {
        name: "profiles",
        title: "CPU profiles beside async-profiler's",
        run: profiles::accuracy,
    },
    Suite { name: "profiling", title: "What profiling costs", run: profiles::cost },
    Suite { name: "allocations", title: "Added cost for each object", run: memory::allocations },
    Suite { name: "garbage", title: "Sampling allocations", run: memory::garbage },
    Suite { name: "heap", title: "Pauses for 10 million objects", run: memory::walks },
    Suite { name: "kernel", title: "bpftrace and the kernel", run: kernel::run },
    Suite { name: "hand-offs", title: "Added cost for each hand-off", run: hand_offs::run },
    Suite { name: "virtual", title: "Switching virtual threads", run: virtual_threads::run },
    Suite { name: "growth", title: "Ten times as much", run: growth::run },
];
