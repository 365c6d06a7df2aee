//! Rhai's operators on [`Value`]s, so that the probe site gives the answers the host would.

use std::cmp::Ordering;
use std::fmt::Write;

use crate::{BinaryOp, Flaw, Text, UnaryOp, Value};

/// The longest string, in bytes, that a script may build.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// The longest array that a script may build.
pub const MAX_LIST_ITEMS: usize = 1 << 20;

pub fn unary(op: UnaryOp, value: &Value) -> Result<Value, String> {
    match (op, value) {
        (UnaryOp::Not, Value::Bool(flag)) => Ok(Value::Bool(!flag)),
        (UnaryOp::Negate, Value::Float(number)) => Ok(Value::Float(-number)),
        (UnaryOp::Negate, Value::Int(number)) => {
            number.checked_neg().map(Value::Int).ok_or_else(|| format!("overflow in -({number})"))
        }
        (UnaryOp::Not, _) => Err(format!("`!` does not work on {}", type_name(value))),
        (UnaryOp::Negate, _) => Err(format!("`-` does not work on {}", type_name(value))),
    }
}

pub fn binary(op: BinaryOp, left: &Value, right: &Value) -> Result<Value, String> {
    use BinaryOp::*;
    let result = match (op, left, right) {
        (_, Value::Int(a), Value::Int(b)) if op != Matches => return on_ints(op, *a, *b),
        (Equal, Value::Object(_), _) | (Equal, _, Value::Object(_)) => {
            Some(Value::Bool(copies_equal(left, right)?))
        }
        (NotEqual, Value::Object(_), _) | (NotEqual, _, Value::Object(_)) => {
            Some(Value::Bool(!copies_equal(left, right)?))
        }
        (Add, Value::Text(_), _) | (Add, _, Value::Text(_)) => return join_text(left, right),
        _ if left.flaw().or(right.flaw()).is_some() => {
            return Err(flaw(left, right).unwrap_or_default());
        }
        (Matches, Value::Text(text), Value::Text(glob)) => {
            Some(Value::Bool(glob_matches(glob, text)))
        }
        (Matches, Value::Unit, Value::Text(_)) => Some(Value::Bool(false)),
        (Matches, ..) => None,
        (_, Value::Float(a), Value::Float(b)) => on_floats(op, *a, *b),
        (_, Value::Float(a), Value::Int(b)) => on_floats(op, *a, *b as f64),
        (_, Value::Int(a), Value::Float(b)) => on_floats(op, *a as f64, *b),
        (Equal, ..) => Some(Value::Bool(equal(left, right)?)),
        (NotEqual, ..) => Some(Value::Bool(!equal(left, right)?)),
        (Less | LessOrEqual | Greater | GreaterOrEqual, ..) => ordered(op, left, right),
        (BitAnd, Value::Bool(a), Value::Bool(b)) => Some(Value::Bool(a & b)),
        (BitOr, Value::Bool(a), Value::Bool(b)) => Some(Value::Bool(a | b)),
        (BitXor, Value::Bool(a), Value::Bool(b)) => Some(Value::Bool(a ^ b)),
        (Add, Value::Char(_), Value::Char(_)) => return join_text(left, right),
        (Add, ..) if is_array(left) && is_array(right) => return join_arrays(left, right),
        (Subtract, Value::Text(text), Value::Text(part)) => Some(without(text, part)),
        (Subtract, Value::Text(text), Value::Char(letter)) => {
            Some(without(text, letter.encode_utf8(&mut [0; 4])))
        }
        _ => None,
    };
    result.ok_or_else(|| {
        format!("`{}` does not work on {} and {}", symbol(op), type_name(left), type_name(right))
    })
}

/// Whether the whole of `text` matches `glob`, in which only `*` is special.
pub fn glob_matches(glob: &str, text: &str) -> bool {
    let Some((head, rest)) = glob.split_once('*') else { return glob == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(text) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail)) else {
        return false;
    };
    middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
}

/// A value's type, as error messages name it.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Unit => "null",
        Value::Bool(_) => "a bool",
        Value::Int(_) => "an integer",
        Value::Float(_) => "a float",
        Value::Char(_) => "a char",
        Value::Text(_) => "a string",
        Value::List(_) | Value::Path(_) => "an array",
        Value::Object(_) => "an object",
        Value::Calls(_) => "a call tree",
    }
}

pub fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::Remainder => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::Equal => "==",
        BinaryOp::NotEqual => "!=",
        BinaryOp::Less => "<",
        BinaryOp::LessOrEqual => "<=",
        BinaryOp::Greater => ">",
        BinaryOp::GreaterOrEqual => ">=",
        BinaryOp::Matches => "matches",
    }
}

#[inline]
fn on_ints(op: BinaryOp, a: i64, b: i64) -> Result<Value, String> {
    let number = match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Subtract => a.checked_sub(b),
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::Divide => a.checked_div(b),
        BinaryOp::Remainder => a.checked_rem(b),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        _ => return Ok(Value::Bool(holds(op, a.cmp(&b)))),
    };
    number.map(Value::Int).ok_or_else(|| {
        let fault = if b == 0 { "division by zero" } else { "overflow" };
        format!("{fault} in {a} {} {b}", symbol(op))
    })
}

/// Rhai compares floats within a relative tolerance of one epsilon.
fn on_floats(op: BinaryOp, a: f64, b: f64) -> Option<Value> {
    let scale = if a * b == 0.0 { 1.0 } else { a.abs().max(b.abs()) };
    let excess = if scale == 0.0 { 0.0 } else { (a - b) / scale };
    Some(match op {
        BinaryOp::Add => Value::Float(a + b),
        BinaryOp::Subtract => Value::Float(a - b),
        BinaryOp::Multiply => Value::Float(a * b),
        BinaryOp::Divide => Value::Float(a / b),
        BinaryOp::Remainder => Value::Float(a % b),
        BinaryOp::Equal => Value::Bool(excess.abs() <= f64::EPSILON),
        BinaryOp::NotEqual => Value::Bool(excess.abs() > f64::EPSILON),
        BinaryOp::Greater => Value::Bool(excess > f64::EPSILON),
        BinaryOp::GreaterOrEqual => Value::Bool(excess > -f64::EPSILON),
        BinaryOp::Less => Value::Bool(-excess > f64::EPSILON),
        BinaryOp::LessOrEqual => Value::Bool(-excess > -f64::EPSILON),
        _ => return None,
    })
}

fn holds(op: BinaryOp, order: Ordering) -> bool {
    match op {
        BinaryOp::Equal => order.is_eq(),
        BinaryOp::NotEqual => order.is_ne(),
        BinaryOp::Less => order.is_lt(),
        BinaryOp::LessOrEqual => order.is_le(),
        BinaryOp::Greater => order.is_gt(),
        BinaryOp::GreaterOrEqual => order.is_ge(),
        _ => false,
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::Char(a), Value::Char(b)) => Some(a.cmp(b)),
        (Value::Char(a), Value::Text(b)) => Some([*a].into_iter().cmp(b.chars())),
        (Value::Text(a), Value::Char(b)) => Some(a.chars().cmp([*b])),
        _ => None,
    }
}

/// Values of different types, and two nulls, are neither less nor greater.
fn ordered(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    match order(left, right) {
        Some(order) => Some(Value::Bool(holds(op, order))),
        None if type_name(left) == type_name(right) && *left != Value::Unit => None,
        None => Some(Value::Bool(false)),
    }
}

fn equal(left: &Value, right: &Value) -> Result<bool, String> {
    match (left, right) {
        (Value::Path(a), Value::Path(b)) => Ok(a == b),
        _ if is_array(left) && is_array(right) => {
            let (left, right) = (items(left), items(right));
            left.iter().zip(&right).try_fold(left.len() == right.len(), |is_equal, (a, b)| {
                Ok(is_equal && binary(BinaryOp::Equal, a, b)? == Value::Bool(true))
            })
        }
        _ => Ok(order(left, right).map_or_else(|| left == right, Ordering::is_eq)),
    }
}

fn flaw(left: &Value, right: &Value) -> Option<String> {
    left.flaw().or(right.flaw()).map(Flaw::describe)
}

/// The start of a string, and its length.
fn as_string(value: &Value) -> Option<(&str, usize)> {
    match value.flaw() {
        // Its last character may be half of one.
        Some(Flaw::Start(start, len)) => Some((start.trim_end_matches('\u{fffd}'), len)),
        _ => value.as_text().map(|text| (text, text.encode_utf16().count())),
    }
}

/// Fails if the answer lies in what a copy leaves out.
fn copies_equal(left: &Value, right: &Value) -> Result<bool, String> {
    let may_be_equal = left.is_unknown()
        || right.is_unknown()
        || match as_string(left).zip(as_string(right)) {
            Some(((a, a_len), (b, b_len))) => {
                a_len == b_len && (a.starts_with(b) || b.starts_with(a))
            }
            None => left == right,
        };
    if !may_be_equal || matches!(left, Value::Object(it) if it.is_whole() && !right.is_unknown()) {
        return Ok(may_be_equal);
    }
    Err(flaw(left, right).unwrap_or_else(|| {
        "these copies are alike, but leave parts out; compare their fields, or their `id()`".into()
    }))
}

fn is_array(value: &Value) -> bool {
    matches!(value, Value::List(_) | Value::Path(_))
}

fn items(array: &Value) -> Vec<Value> {
    match array {
        Value::List(items) => items.clone(),
        Value::Path(path) => path.names().into_iter().map(Value::from).collect(),
        _ => Vec::new(),
    }
}

fn join_arrays(left: &Value, right: &Value) -> Result<Value, String> {
    let joined = [items(left), items(right)].concat();
    if joined.len() > MAX_LIST_ITEMS {
        return Err(format!("an array grew past {MAX_LIST_ITEMS} items"));
    }
    Ok(Value::List(joined))
}

fn join_text(left: &Value, right: &Value) -> Result<Value, String> {
    let mut text = Text::default();
    append(&mut text, left);
    append(&mut text, right);
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("a string grew past {MAX_TEXT_BYTES} bytes"));
    }
    Ok(Value::Text(text))
}

/// Appends what Rhai's `to_string` gives.
fn append(text: &mut Text, value: &Value) {
    // Writing to a string cannot fail.
    let _ = match value {
        Value::Unit => Ok(()),
        Value::Text(more) => text.write_str(more),
        Value::Char(letter) => text.write_char(*letter),
        Value::Float(number) if *number == 0.0 => text.write_str("0.0"),
        Value::Float(number) if is_extreme(number.abs()) => write!(text, "{number:e}"),
        Value::Float(number) if number.fract() == 0.0 => write!(text, "{number}.0"),
        Value::Float(number) => write!(text, "{number}"),
        Value::Object(object) => text.write_str(&object.to_text()),
        other => write!(text, "{other}"),
    };
}

fn is_extreme(magnitude: f64) -> bool {
    magnitude > f64::from(1e13_f32) || magnitude < f64::from(1e-13_f32)
}

fn without(text: &str, part: &str) -> Value {
    Value::Text(if part.is_empty() { text.into() } else { text.split(part).collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_covers_the_whole_text() {
        for (glob, text) in [("", ""), ("*", ""), ("a*", "a"), ("a*b*c", "aXbbYc"), ("**é", "é")]
        {
            assert!(glob_matches(glob, text), "{glob} on {text}");
        }
        for (glob, text) in [("", "a"), ("a*a", "a"), ("a*b*c", "acb"), ("a?", "ab"), ("b*", "ab")]
        {
            assert!(!glob_matches(glob, text), "{glob} on {text}");
        }
    }
}
