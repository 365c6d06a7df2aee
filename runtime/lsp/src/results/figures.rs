//! An aggregation's rows, added up for each method and for each pair of a caller and a callee.

use std::collections::BTreeMap;

use jscript_view::{counted, fmt_count, fmt_size, fmt_time};
use rustc_hash::FxHashSet;

use super::{Aggregation, Location, Row};

#[derive(Clone, Copy, Default)]
pub struct Figure {
    calls: u64,
    /// Over all calls.
    sum: f64,
    /// A recursion adds to this only at its outermost call.
    total: f64,
}

pub struct Figures {
    pub methods: BTreeMap<String, Figure>,
    /// By caller, then by callee.
    pub calls: BTreeMap<String, BTreeMap<String, Figure>>,
    aggregation: String,
    unit: Option<String>,
    /// Otherwise the events may be anything: samples, exceptions, allocations.
    times_calls: bool,
    /// Whether a call's value includes its callees'.
    inclusive: bool,
}

impl Figures {
    /// `None` if the values do not add up, or the keys name no known method.
    pub(super) fn of(data: &Aggregation, known: &BTreeMap<String, Location>) -> Option<Self> {
        if matches!(&*data.function, "min" | "max" | "avg") {
            return None;
        }
        let mut figures = Figures {
            methods: BTreeMap::new(),
            calls: BTreeMap::new(),
            aggregation: data.name.clone(),
            unit: data.unit.clone().filter(|_| data.function != "count"),
            times_calls: data.times_calls(),
            inclusive: data.inclusive,
        };
        for row in &data.rows {
            match row.path() {
                Some(path) if !data.inclusive => figures.add_to_all(&path, row),
                Some(path) => figures.add_to_last(&path, row),
                None => {
                    let key = |name: &str| {
                        row.key.get(data.keys.iter().position(|it| it == name)?)?.as_str()
                    };
                    let in_parts = || Some(format!("{}.{}", key("class")?, key("method")?));
                    let name = key("name").or(key("site")).map(String::from).or_else(in_parts);
                    let Some(name) = name else { continue };
                    let caller = key("caller").filter(|caller| !caller.is_empty());
                    figures
                        .add_to_last(&caller.into_iter().chain([&*name]).collect::<Vec<_>>(), row);
                }
            }
        }
        figures.methods.keys().any(|name| known.contains_key(name)).then_some(figures)
    }

    /// For a row that is about its last method alone.
    fn add_to_last(&mut self, path: &[&str], row: &Row) {
        let [above @ .., name] = path else { return };
        let is_nested = self.inclusive && above.contains(name);
        entry(&mut self.methods, name).add(row, is_nested);
        if let Some(caller) = above.last() {
            let is_nested = is_nested && above.windows(2).any(|pair| pair == [*caller, *name]);
            entry(entry(&mut self.calls, caller), name).add(row, is_nested);
        }
    }

    /// For a row that counts towards each method on its path, once.
    fn add_to_all(&mut self, path: &[&str], row: &Row) {
        for name in path.iter().collect::<FxHashSet<_>>() {
            entry(&mut self.methods, name).add(row, false);
        }
        for pair in path.windows(2).collect::<FxHashSet<_>>() {
            entry(entry(&mut self.calls, pair[0]), pair[1]).add(row, false);
        }
    }

    /// `1,000 calls · 8.54ms · 8.54us each`, or for other events `@stacks: 420`.
    pub fn describe(&self, Figure { calls, sum, total }: Figure) -> String {
        let total = match self.unit.as_deref() {
            Some("ns") => fmt_time(total),
            Some("bytes") => fmt_size(total),
            _ if total.fract() == 0.0 => fmt_count(total as i128),
            _ => total.to_string(),
        };
        match calls {
            _ if !self.times_calls => format!("@{}: {total}", self.aggregation),
            0 | 1 => format!("{} · {total}", counted(calls, "call")),
            _ => format!(
                "{} · {total} · {} each",
                counted(calls, "call"),
                fmt_time(sum / calls as f64)
            ),
        }
    }
}

impl Figure {
    fn add(&mut self, row: &Row, is_nested: bool) {
        self.calls = self.calls.saturating_add(row.count());
        self.sum += row.sum();
        self.total += if is_nested { 0.0 } else { row.sum() };
    }
}

fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    map.entry(name.into()).or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::results::Results;

    /// What is said of `a.B.f`, and of its calls from `a.B.main`.
    fn described(
        function: &str,
        inclusive: bool,
        keys: &[&str],
        rows: Value,
    ) -> Option<[String; 2]> {
        let row = |row: &Value| json!({"key": row[0], "value": row[1]});
        let rows: Vec<_> = rows.as_array().unwrap().iter().map(row).collect();
        let lines = [
            json!({"type": "aggregation", "name": "x", "function": function, "unit": "ns",
                   "inclusive": inclusive, "keys": keys, "rows": rows}),
            json!({"type": "methods", "methods": {"a.B.f": {"file": "a/B.java"}}}),
            json!({"type": "summary", "dropped": 0, "lost": 0, "errors": 0, "overflowed": 0, "disarmed": []}),
        ];
        let text = lines.map(|line| line.to_string()).join("\n");
        let figures = Results::parse("r.json".into(), text.as_bytes())?.figures;
        Some(
            [figures.methods["a.B.f"], figures.calls["a.B.main"]["a.B.f"]]
                .map(|it| figures.describe(it)),
        )
    }

    #[test]
    fn a_recursion_adds_its_time_once() {
        let rows = json!([
            [[["a.B.main", "a.B.f"]], {"count": 1, "sum": 900}],
            [[["a.B.main", "a.B.f", "a.B.f"]], {"count": 2, "sum": 600}],
        ]);
        let expected = ["3 calls · 900ns · 500ns each", "1 call · 900ns"];
        assert_eq!(described("stats", true, &["path()"], rows.clone()).unwrap(), expected);
        assert_eq!(described("sum", true, &["path()"], rows).unwrap(), ["@x: 900ns"; 2]);
    }

    #[test]
    fn samples_are_not_called_calls_and_count_once_for_each_method_on_their_stack() {
        let rows = json!([[[["a.B.main", "a.B.f", "a.B.f", "a.B.g"]], 5], [[["a.B.f"]], 2]]);
        assert_eq!(described("count", false, &["stack()"], rows).unwrap(), ["@x: 7", "@x: 5"]);
    }

    #[test]
    fn keys_are_told_apart_by_what_the_script_wrote() {
        let rows = json!([[["a.B.f", "a.B.main"], 3], [["a.B.f", ""], 1]]);
        let by = |function, keys| described(function, false, keys, rows.clone());
        assert_eq!(by("count", &["name", "caller"]).unwrap(), ["@x: 4", "@x: 3"]);
        assert_eq!(by("count", &["caller", "thread_name"]), None);
        assert_eq!(by("max", &["name", "caller"]), None);
    }
}
