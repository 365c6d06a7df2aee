//! `cloud()`: the heaviest words, as lines or as a picture.

mod layout;
pub mod svg;

use std::io::{self, Write};

use jscript_plan::Key;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aggregation::{OVERFLOW, key_text};
use crate::escape::one_line;
use crate::units::fmt_count;
use crate::{Aggregation, Options, Weight};

const DEFAULT_LIMIT: usize = 100;

struct Cloud {
    /// Heaviest first, ties by word.
    words: Vec<(String, f64)>,
    left_out: usize,
}

impl Cloud {
    /// A row's keys make one word, except that each name in a path is a word of its own.
    fn new(data: &Aggregation, options: &Options, most: usize) -> Self {
        let mut weights: FxHashMap<String, f64> = FxHashMap::default();
        for row in data.rows() {
            let weight = match options.weight {
                Weight::Calls => row.measure.stats.count as f64,
                Weight::Value => row.measure.value(data.function).as_f64(),
            };
            let path = row.key.iter().find_map(|key| match key {
                Key::Path(path) => Some(path),
                _ => None,
            });
            let words: FxHashSet<String> = match path {
                _ if row.key.contains(&Key::Overflow) => [OVERFLOW.into()].into_iter().collect(),
                // An inclusive value reaches the outer names through their own rows.
                Some(path) if data.inclusive && options.weight == Weight::Value => {
                    let names = path.names();
                    let outermost =
                        names.split_last().filter(|(last, outer)| !outer.contains(last));
                    outermost.map(|(name, _)| (*name).into()).into_iter().collect()
                }
                Some(path) => path.innermost_first().map(|name| name.to_string()).collect(),
                None => {
                    let word = row.key.iter().map(key_text).collect::<Vec<_>>().join(" ");
                    [word].into_iter().collect()
                }
            };
            for word in words {
                *weights.entry(word).or_default() += weight;
            }
        }
        let mut words: Vec<_> = weights.into_iter().collect();
        words.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let limit = options.limit.unwrap_or(DEFAULT_LIMIT).min(most);
        let left_out = words.len().saturating_sub(limit);
        words.truncate(limit);
        Cloud { words, left_out }
    }

    fn remark(&self) -> Option<String> {
        let (shown, all) = (self.words.len() as u64, (self.words.len() + self.left_out) as u64);
        (self.left_out > 0).then(|| format!("The top {shown} of {} words.", fmt_count(all)))
    }
}

/// Every word with its weight, heaviest first.
pub fn words(data: &Aggregation, options: &Options) -> Vec<(String, f64)> {
    Cloud::new(data, &Options { limit: Some(usize::MAX), ..options.clone() }, usize::MAX).words
}

/// Writes `word:count` lines. They have no room for a remark on what was left out, so that is
/// returned.
pub fn text(
    out: &mut dyn Write,
    data: &Aggregation,
    options: &Options,
) -> io::Result<Option<String>> {
    let cloud = Cloud::new(data, options, usize::MAX);
    for (word, weight) in &cloud.words {
        writeln!(out, "{}:{weight}", one_line(word))?;
    }
    Ok(cloud.remark())
}
