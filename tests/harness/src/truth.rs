//! The known answers of the workloads, from `tests/java/truth.json`.

use std::ops::Deref;
use std::sync::LazyLock;

use serde_json::Value;

use crate::Counts;

static ALL: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../java/truth.json")).expect("truth.json is JSON")
});

/// One workload's answers. It can be indexed as JSON: `truth["maxDepth"]`.
#[derive(Clone, Copy)]
pub struct Truth(&'static Value);

impl Truth {
    #[track_caller]
    pub fn of(workload: &str) -> Self {
        Self(ALL.get(workload).unwrap_or_else(|| panic!("truth.json has no {workload}")))
    }

    pub fn checksum(self) -> Option<i64> {
        self["checksum"].as_str()?.parse().ok()
    }

    /// A map of numbers, such as `"calls"` or, nested, `"callsUnder/work.Shop.checkout"`.
    #[track_caller]
    pub fn counts(self, key: &str) -> Counts {
        let map =
            self.pointer(&format!("/{key}")).unwrap_or_else(|| panic!("truth.json has no {key}"));
        serde_json::from_value(map.clone()).unwrap_or_else(|error| panic!("{key}: {error}"))
    }
}

impl Deref for Truth {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0
    }
}
