//! What a recording holds. Each chunk repeats it, as JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub pid: u32,
    /// When tracing began, in nanoseconds since 1970. Ticks are nanoseconds since then.
    pub began: u64,
    /// The packages that `:app` stood for.
    pub app: Vec<String>,
    /// The first pattern that the script gave to a context function, of which each call is a task.
    pub root: Vec<String>,
    /// An event's `probe` spells one of these. No two that are not on calls are spelled alike.
    pub probes: Vec<Probe>,
    /// Whether it has the work that threads handed to each other.
    pub follows: bool,
    pub tallies: Tallies,
    /// Whether the trace ended with this chunk.
    pub last: bool,
}

/// Every event of this probe is stored, with these values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Argument {
    Pattern(Vec<String>),
    Number(u64),
}

/// How complete the trace has been so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tallies {
    pub dropped: u64,
    /// Only the last chunk has it.
    pub unfollowed: u64,
    pub disarmed: Vec<String>,
    /// Names and reasons. Only the last chunk has them.
    pub skipped: Vec<(String, String)>,
}

impl Probe {
    pub fn is_on_calls(&self) -> bool {
        matches!(&*self.name, "method-entry" | "method-return")
    }

    /// The strings of its first argument, if that is a pattern.
    pub fn pattern(&self) -> &[String] {
        if let Some(Argument::Pattern(strings)) = self.arguments.first() { strings } else { &[] }
    }
}

/// As a script spells it.
impl Display for Probe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(Argument::to_string).collect();
        match arguments.is_empty() {
            true => f.write_str(&self.name),
            false => write!(f, "{}({})", self.name, arguments.join(", ")),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Argument::Pattern(strings) if strings.len() == 1 => {
                serde_json::json!(strings[0]).fmt(f)
            }
            other => serde_json::json!(other).fmt(f),
        }
    }
}
