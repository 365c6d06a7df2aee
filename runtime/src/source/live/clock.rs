//! Chooses the clock that times calls, by what the kernel has found out about this machine's.

use std::fs::read_to_string;
use std::sync::OnceLock;

use jscript_view::Clock;

/// `JSCRIPT_CLOCK=monotonic` overrules it.
pub fn best() -> Clock {
    static BEST: OnceLock<Clock> = OnceLock::new();
    *BEST.get_or_init(|| {
        let read = |file: &str| read_to_string(file).unwrap_or_default();
        let [current, available] = ["current", "available"].map(|which| {
            read(&format!("/sys/devices/system/clocksource/clocksource0/{which}_clocksource"))
        });
        let is_wanted = std::env::var("JSCRIPT_CLOCK").as_deref() != Ok("monotonic");
        match is_wanted && counter_is_stable(current.trim(), &available, || read("/proc/cpuinfo")) {
            true => Clock::CycleCounter,
            false => Clock::Monotonic,
        }
    })
}

/// The kernel picks the counter only if it is steady and in step on all cores. A guest may prefer
/// its hypervisor's clock, but still takes a counter that fails those checks off its list.
fn counter_is_stable(current: &str, available: &str, processor: impl Fn() -> String) -> bool {
    let has = |list: &str, word| list.split_whitespace().any(|it| it == word);
    let keeps_its_rate = |flag| has(available, "tsc") && has(&processor(), flag);
    match current {
        "tsc" | "arch_sys_counter" => true,
        // Xen keeps the rate when it moves a guest. The others promise so with this flag.
        "xen" => keeps_its_rate("constant_tsc"),
        "kvm-clock" | "hyperv_clocksource_tsc_page" => keeps_its_rate("nonstop_tsc"),
        _ => false,
    }
}

#[test]
fn a_guest_uses_the_counter_only_if_it_is_listed_and_keeps_its_rate() {
    const INVARIANT: &str = "flags : tsc constant_tsc nonstop_tsc";
    for (current, available, flags, expected) in [
        ("tsc", "tsc hpet", "", true),
        ("arch_sys_counter", "arch_sys_counter", "", true),
        ("kvm-clock", "kvm-clock tsc acpi_pm", INVARIANT, true),
        ("kvm-clock", "kvm-clock acpi_pm", INVARIANT, false),
        ("kvm-clock", "kvm-clock tsc", "flags : tsc constant_tsc nonstop_tsc_s3", false),
        ("xen", "xen tsc hpet", "flags : tsc constant_tsc", true),
        ("xen", "xen tsc hpet", "flags : tsc", false),
        ("hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page tsc", INVARIANT, true),
        ("hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page", INVARIANT, false),
        ("hpet", "tsc hpet", INVARIANT, false),
        ("", "", "", false),
    ] {
        let found = counter_is_stable(current, available, || flags.into());
        assert_eq!(found, expected, "{current} among {available} with {flags}");
    }
}
