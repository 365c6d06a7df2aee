//! Prometheus's names for a script's aggregations and keys.

use std::collections::BTreeSet;

use jscript_plan::Unit;
use jscript_view::Aggregation;

/// What may follow a metric's stem.
const SUFFIXES: [&str; 7] = ["", "_total", "_count", "_sum", "_bucket", "_min", "_max"];

/// Labels that Prometheus sets itself.
const RESERVED_LABELS: [&str; 4] = ["le", "quantile", "job", "instance"];

const LONGEST_LABEL_VALUE: usize = 256;

/// Hands out metric stems such that no two metrics share a name.
#[derive(Default)]
pub struct Stems(BTreeSet<String>);

impl Stems {
    pub fn of(&mut self, aggregation: &Aggregation) -> String {
        let unit = match aggregation.unit {
            Some(Unit::Nanoseconds) => "_seconds",
            Some(Unit::Bytes) => "_bytes",
            None => "",
        };
        self.claim(&format!("jscript_{}", identifier(&aggregation.name, "value")), unit)
    }

    pub fn claim(&mut self, name: &str, unit: &str) -> String {
        let uses = |stem: &str| SUFFIXES.map(|suffix| format!("{stem}{suffix}"));
        let stem =
            first_free(name, unit, |stem| uses(stem).iter().all(|name| !self.0.contains(name)));
        self.0.extend(uses(&stem));
        stem
    }
}

/// `args[0].id` becomes `args_0_id`.
pub fn labels(keys: &[String]) -> Vec<String> {
    keys.iter().fold(Vec::new(), |mut labels, key| {
        let name = identifier(key, "key");
        let name = if name.starts_with(|first: char| first.is_ascii_digit()) {
            format!("key_{name}")
        } else {
            name
        };
        labels.push(first_free(&name, "", |label| {
            !RESERVED_LABELS.contains(&label) && !labels.contains(&label.into())
        }));
        labels
    })
}

/// Quotes a label's value. A long one loses its middle, visibly.
pub fn label_value(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let half = LONGEST_LABEL_VALUE / 2;
    let short: String = if letters.len() > LONGEST_LABEL_VALUE {
        letters[..half].iter().chain(&['…']).chain(&letters[letters.len() - half + 1..]).collect()
    } else {
        text.into()
    };
    format!("\"{}\"", short.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn identifier(text: &str, if_empty: &str) -> String {
    let words: Vec<_> = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .collect();
    if words.is_empty() { if_empty.into() } else { words.join("_") }
}

fn first_free(name: &str, suffix: &str, is_free: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}{suffix}"));
    [format!("{name}{suffix}")]
        .into_iter()
        .chain(numbered)
        .find(|name| is_free(name))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_distinct() {
        let keys = ["name", "args[0].id", "name", "le", "1", "\"é\""].map(String::from);
        assert_eq!(labels(&keys), ["name", "args_0_id", "name_2", "le_2", "key_1", "key"]);
        let mut stems = Stems::default();
        assert_eq!(
            ["a", "a_total", "a"].map(|name| stems.claim(name, "")),
            ["a", "a_total_2", "a_2"]
        );
    }

    #[test]
    fn values_stay_text() {
        assert_eq!(label_value("a\"} 1\n\\"), r#""a\"} 1\n\\""#);
        assert_eq!(label_value(&"é".repeat(1000)).chars().count(), LONGEST_LABEL_VALUE + 2);
    }
}
