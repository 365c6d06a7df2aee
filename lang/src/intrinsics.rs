//! The names that rewritten code uses. A script's own names cannot start with `__`.

/// `__aggregate(index, key..., value)`; `count()` has no value.
pub const AGGREGATE: &str = "__aggregate";
/// `__table(index)` is an aggregation as a value.
pub const TABLE: &str = "__table";
/// The variable that holds the probe's name.
pub const PROBE: &str = "__probe";
pub(crate) const CONSTANT: &str = "__constant";
pub(crate) const COPY: &str = "__copy";
pub(crate) const KEEP: &str = "__keep";
pub(crate) const USDT: &str = "__usdt";

/// Variables are named by one of these and an index, or a global's own name.
pub(crate) const INPUT: &str = "__r";
pub(crate) const THREAD_VARIABLE: &str = "__s";
pub(crate) const GLOBAL: &str = "__g_";

pub const MAX_KEYS: usize = 8;
pub const MAX_PRINTF_VALUES: usize = 15;
