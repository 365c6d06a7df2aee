//! USDT probes under the real bpftrace, and the `syscall` and `off-cpu` probes.

#[cfg(feature = "ebpf")]
mod events;
#[cfg(feature = "ebpf")]
mod limits;
mod usdt;

use jscript_harness::{Counts, jscript};

fn counts<const N: usize>(rows: [(&str, i64); N]) -> Counts {
    rows.into_iter().map(|(key, count)| (key.to_owned(), count)).collect()
}

#[test]
fn what_the_kernel_cannot_tell_is_an_error_in_the_script() {
    let check = |script| jscript(&["check", "-e", script]).code(2);
    check(r#"syscall("write, fsnyc") { @ = count(); }"#).says("the nearest name is `fsync`");
    check("off-cpu(1ms) { @[stack()] = count(); }").says("use `path()`");
    check(r#"off-cpu(1ms) { print(static_field("a.B.C")); }"#).says("in a `tick` clause");
}

#[cfg(not(feature = "ebpf"))]
#[test]
fn without_the_feature_a_kernel_probe_names_it() {
    let shop = jscript_harness::Jdk::any().workload("Shop").start();
    jscript(&["run", "syscalls", "--pid", &shop.pid().to_string()]).code(1).says("--features ebpf");
}
