//! An aggregation's rows as `#{key, value}` maps, and the way back for the views.

use jscript_lang::engine::{Fallible, describe, key_of, to_dynamic};
use jscript_plan::{Function, Key, Number, Stats, Value};
use jscript_view::{Aggregation, Measure};
use rhai::{Array, Dynamic, Map};

/// Rhai's tags go wherever a value does. With these, rows that a script has filtered or reshaped still
/// add up rightly in a tree.
const KEY_OF_INCLUSIVE_TIME: i32 = 1;
const COUNT: i32 = 2;

fn tagged(mut value: Dynamic, tag: i32) -> Dynamic {
    value.set_tag(tag);
    value
}

/// Largest first, ties by key.
pub fn top(table: &Aggregation, count: usize) -> Array {
    let rows = table.rows().into_iter().take(count).map(|row| {
        let key = Dynamic::from_array(row.key.iter().map(key_part).collect());
        let key = if table.inclusive { tagged(key, KEY_OF_INCLUSIVE_TIME) } else { key };
        let mut members = map([("key", key), ("value", value(table.function, row.measure))]);
        let handed_off = table.hand_offs(row.key).map(|it| number(Number::Int(it.value.into())));
        members.extend(handed_off.map(|time| ("handed_off".into(), time)));
        members.into()
    });
    rows.collect()
}

/// Takes what [`top`] gives, after a script has filtered or reshaped it.
pub fn aggregation(rows: &[Dynamic]) -> Fallible<Aggregation> {
    let wrong = || "each row for a view must be a map with a `key` and a numeric `value`";
    let mut table = Aggregation::new("rows", Function::Sum, None, Vec::new());
    for (position, row) in rows.iter().enumerate() {
        let row = row.as_map_ref().map_err(|_| wrong())?;
        let (key, value) = row.get("key").zip(row.get("value")).ok_or_else(wrong)?;
        table.inclusive |= key.tag() == KEY_OF_INCLUSIVE_TIME && value.tag() != COUNT;
        let key: Vec<Key> = match key.as_array_ref() {
            Ok(parts) => parts.iter().map(key_of).collect(),
            Err(_) => vec![key_of(key)],
        };
        let stats = value.as_map_ref().ok().and_then(|map| stats_of(&map));
        if position == 0 {
            table.keys = vec!["key".into(); key.len()];
            table.function = if stats.is_some() { Function::Stats } else { Function::Sum };
        } else if table.keys.len() != key.len() {
            return Err("all rows for a view must have keys of one length".into());
        }
        let stats = stats.or_else(|| number_of(value).ok().map(Stats::of)).ok_or_else(wrong)?;
        table.merge(key, &stats);
    }
    Ok(table)
}

#[inline]
pub fn number_of(value: &Dynamic) -> Fallible<Number> {
    (value.as_int().map(|number| Number::Int(number.into())))
        .or_else(|_| value.as_float().map(Number::Float))
        .map_err(|_| format!("expected a number, not {}", describe(value)).into())
}

fn stats_of(map: &Map) -> Option<Stats> {
    let number = |name| number_of(map.get(name)?).ok();
    let count = map.get("count")?.as_int().ok()?.try_into().ok()?;
    Some(Stats { count, sum: number("sum")?, min: number("min")?, max: number("max")? })
}

fn key_part(key: &Key) -> Dynamic {
    to_dynamic(match key {
        Key::Unit => Value::Unit,
        Key::Bool(flag) => Value::Bool(*flag),
        Key::Int(number) => Value::Int(*number),
        Key::Float(number) => Value::Float(number.0),
        Key::Text(text) => Value::Text(text.clone()),
        Key::Path(path) => Value::Path(path.clone()),
        Key::Overflow => "(overflow)".into(),
    })
}

fn value(function: Function, measure: &Measure) -> Dynamic {
    if !matches!(function, Function::Stats | Function::Histogram(_)) {
        return number(measure.value(function));
    }
    let stats = &measure.stats;
    let mut members = map([
        ("count", tagged(number(Number::Int(stats.count.into())), COUNT)),
        ("sum", number(stats.sum)),
        ("min", number(stats.min)),
        ("max", number(stats.max)),
        ("avg", stats.avg().into()),
    ]);
    if let Function::Histogram(scale) = function {
        for (name, share) in Measure::QUANTILES {
            members.insert(name.into(), number(measure.quantile(scale, share)));
        }
        let buckets = measure.filled_buckets(scale).into_iter().map(|(low, high, count)| {
            Dynamic::from_array(vec![number(low), number(high), number(Number::Int(count.into()))])
        });
        members.insert("buckets".into(), Dynamic::from_array(buckets.collect()));
    }
    members.into()
}

/// A sum too large for Rhai's integers becomes a float.
fn number(number: Number) -> Dynamic {
    match number {
        Number::Int(exact) => i64::try_from(exact).map_or((exact as f64).into(), Dynamic::from_int),
        Number::Float(float) => float.into(),
    }
}

pub fn map<const N: usize>(members: [(&str, Dynamic); N]) -> Map {
    members.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
