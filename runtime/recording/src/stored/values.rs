//! Values as JSON.

use jscript_plan::{Contents, Object, Value};
use serde_json::{Value as Json, json};

pub fn to_json(value: &Value) -> Json {
    let list = |items: &[Value]| Json::from_iter(items.iter().map(to_json));
    match value {
        // A tree of calls is made again from the calls.
        Value::Unit | Value::Calls(_) => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(number) => json!(number),
        // JSON has no infinity, and its readers round.
        Value::Float(number) => json!({ "float": format!("{number:?}") }),
        Value::Char(letter) => json!({ "char": letter }),
        Value::Text(text) => json!(text),
        Value::List(items) => list(items),
        Value::Path(path) => json!({ "path": path.names() }),
        Value::Object(object) => {
            let mut json = json!({ "class": object.class, "omitted": object.omitted });
            match &object.contents {
                Contents::Unread => {}
                Contents::Elements(items) => json["elements"] = list(items),
                Contents::Fields(fields) => {
                    json["fields"] = fields.iter().map(|(k, v)| json!([k, to_json(v)])).collect();
                }
                Contents::Entries(entries) => {
                    let pair = |(k, v): &(Value, Value)| json!([to_json(k), to_json(v)]);
                    json["entries"] = entries.iter().map(pair).collect();
                }
            }
            json
        }
    }
}

pub fn from_json(json: &Json) -> Option<Value> {
    fn each<T>(list: &Json, item: impl Fn(&Json) -> Option<T>) -> Option<Vec<T>> {
        list.as_array()?.iter().map(item).collect()
    }
    let member = |name| json.get(name);
    Some(match json {
        Json::Null => Value::Unit,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Int(number.as_i64()?),
        Json::String(text) => text.as_str().into(),
        Json::Array(_) => Value::List(each(json, from_json)?),
        Json::Object(_) => match [member("float"), member("char"), member("path")] {
            [Some(number), ..] => Value::Float(number.as_str()?.parse().ok()?),
            [_, Some(letter), _] => Value::Char(letter.as_str()?.parse().ok()?),
            [.., Some(names)] => {
                Value::Path(names.as_array()?.iter().map(Json::as_str).collect::<Option<_>>()?)
            }
            _ => {
                let field = |it: &Json| Some((it[0].as_str()?.into(), from_json(&it[1])?));
                let entry = |it: &Json| from_json(&it[0]).zip(from_json(&it[1]));
                let contents = match [member("elements"), member("fields"), member("entries")] {
                    [Some(items), ..] => Contents::Elements(each(items, from_json)?),
                    [_, Some(fields), _] => Contents::Fields(each(fields, field)?),
                    [.., Some(entries)] => Contents::Entries(each(entries, entry)?),
                    _ => Contents::Unread,
                };
                let (class, omitted) = (json["class"].as_str()?.into(), json["omitted"].as_u64()?);
                Value::Object(Box::new(Object { class, contents, omitted }))
            }
        },
    })
}
