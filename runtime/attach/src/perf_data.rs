//! The counters that HotSpot publishes in `/tmp/hsperfdata_<user>/<pid>`, unless a flag says not to.

use std::collections::HashMap;

use crate::process::Process;
use crate::root::Root;

/// The bytes of each counter's value, by name.
pub(crate) struct PerfData(HashMap<String, Vec<u8>>);

impl PerfData {
    pub fn read(process: &Process, root: &Root) -> Option<Self> {
        let own_name = process.inner_pid.to_string();
        let path = process.mapped().find(|path| {
            path.ends_with(&own_name)
                && path.to_str().is_some_and(|path| path.contains("/hsperfdata_"))
        })?;
        let file = root.read(path)?;
        let counters = jscript_perfdata::counters(&file).map(|(name, value)| (name, value.into()));
        Some(Self(counters.collect())).filter(|data| !data.0.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| jscript_perfdata::text(value))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        Some(i64::from_ne_bytes(*self.0.get(name)?.first_chunk()?))
    }
}
