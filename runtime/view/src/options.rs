//! The map of options that a script may give to a view.

use jscript_plan::{Pattern, Value};

use crate::Aggregation;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub title: Option<String>,
    /// A remark on the data. It goes to standard error, and under a picture's title.
    pub note: Option<String>,
    /// The most rows, lines, boxes or words to show. Each view has its own default.
    pub limit: Option<usize>,
    pub weight: Weight,
    /// Clears the screen first, if the output is a terminal.
    pub refresh: bool,
    /// For aggregations that a table shows side by side.
    pub headings: Vec<String>,
    /// Makes a tree brief. It is the pattern for the classes whose frames are never folded.
    pub brief: Option<Vec<String>>,
}

/// What makes a branch of a tree or a graph heavy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weight {
    /// What the aggregation measures: time, bytes or a count.
    #[default]
    Value,
    /// The number of events.
    Calls,
}

impl Options {
    pub const NAMES: [&str; 7] =
        ["title", "note", "limit", "weight", "refresh", "headings", "brief"];

    pub(crate) fn title_for(&self, data: &Aggregation) -> String {
        let sigil = if data.one_off { "" } else { "@" };
        self.title.clone().unwrap_or_else(|| format!("{sigil}{}", data.name))
    }

    /// Sets one option, or says what is wrong with it.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let wrong = |wanted: &str| format!("the option `{name}` takes {wanted}, not {value}");
        let text = || match value.as_text() {
            Some(text) => Ok(Some(text.to_owned()).filter(|text| !text.is_empty())),
            None => Err(wrong("a string")),
        };
        let texts = |items: &[Value]| -> Option<Vec<String>> {
            items.iter().map(|it| it.as_text().map(String::from)).collect()
        };
        match (name, value) {
            ("title", _) => self.title = text()?,
            ("note", _) => self.note = text()?,
            ("limit", Value::Int(0)) => self.limit = Some(usize::MAX),
            ("limit", &Value::Int(limit @ 1..)) => self.limit = usize::try_from(limit).ok(),
            ("limit", _) => return Err(wrong("a positive integer, or 0 for no limit")),
            ("weight", _) => {
                self.weight = match value.as_text() {
                    Some("time" | "value") => Weight::Value,
                    Some("calls") => Weight::Calls,
                    _ => return Err(wrong(r#""time", "value" or "calls""#)),
                }
            }
            ("refresh", &Value::Bool(refresh)) => self.refresh = refresh,
            ("headings", _) => {
                let headings = if let Value::List(items) = value { texts(items) } else { None };
                self.headings = headings.ok_or_else(|| wrong("an array of strings"))?;
            }
            ("brief", _) => {
                let one = std::slice::from_ref(value);
                let pattern = texts(if let Value::List(items) = value { items } else { one });
                let pattern = pattern.ok_or_else(|| wrong("a pattern"))?;
                Pattern::parse(&pattern).map_err(|error| error.to_string())?;
                self.brief = Some(pattern);
            }
            ("refresh", _) => return Err(wrong("true or false")),
            _ => {
                let names = Options::NAMES.join(", ");
                return Err(format!("unknown option `{name}`; the options are {names}"));
            }
        }
        Ok(())
    }
}
