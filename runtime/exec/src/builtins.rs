//! The functions that have effects: aggregating, printing, showing views and `exit`.

use std::any::TypeId;
use std::cell::RefCell;
use std::rc::Rc;

use jscript_lang::engine::{Fallible, describe, key_of, printf, to_value};
use jscript_lang::intrinsics;
use jscript_plan::{Function, Key, Value, cut_key};
use jscript_view::{Aggregation, Options, View, fmt_size, fmt_time};
use rhai::{Dynamic, Engine, Map, NativeCallContext};

use crate::effects::Effects;
use crate::rows;

type Shared = Rc<RefCell<Effects>>;

/// `@name` as a value.
#[derive(Clone)]
struct Table {
    index: usize,
    effects: Shared,
}

pub fn register(engine: &mut Engine, effects: &Shared) {
    aggregating(engine, effects);
    reading(engine, effects);
    printing(engine, effects);
    showing(engine, effects);
    let shared = Rc::clone(effects);
    engine.register_fn("search", move || crate::search::describe(&shared.borrow().searches));
    let shared = Rc::clone(effects);
    engine.register_fn("exit", move || {
        shared.borrow_mut().exit_code.get_or_insert(0);
    });
    let shared = Rc::clone(effects);
    engine.register_fn("exit", move |code: Dynamic| -> Fallible<()> {
        let valid = code.as_int().ok().and_then(|code| u8::try_from(code).ok());
        shared.borrow_mut().exit_code = Some(valid.map_or(2, i32::from));
        Ok(valid.map(drop).ok_or_else(|| format!("`exit` takes 0 to 255, not {code:?}"))?)
    });
}

/// A first parameter of type `T`, and so many more of any type.
fn parameters<T: 'static>(more: usize) -> Vec<TypeId> {
    [vec![TypeId::of::<T>()], vec![TypeId::of::<Dynamic>(); more]].concat()
}

fn aggregating(engine: &mut Engine, effects: &Shared) {
    for count in 0..=intrinsics::MAX_KEYS + 1 {
        let shared = Rc::clone(effects);
        engine.register_raw_fn(
            intrinsics::AGGREGATE,
            parameters::<i64>(count),
            move |_, arguments| {
                let tables = &mut shared.borrow_mut().tables;
                let index = arguments[0].as_int()? as usize;
                let table = tables.all().get(index).ok_or("no such aggregation")?;
                let (keys, value) = match (table.function, &arguments[1..]) {
                    (Function::Count, keys) => (keys, None),
                    (_, [keys @ .., value]) => (keys, Some(rows::number_of(value)?)),
                    (_, []) => return Err("no value to aggregate".into()),
                };
                if keys.len() != table.keys.len() {
                    return Err("wrong number of keys".into());
                }
                let frames =
                    keys.iter().filter_map(|key| key.as_array_ref().ok()).map(|it| it.len()).sum();
                let mut key: Vec<Key> = keys.iter().map(|key| key_of(key)).collect();
                for part in &mut key {
                    if let Key::Text(text) = part {
                        cut_key(text);
                    }
                }
                tables.record(index, key, value, frames);
                Ok(())
            },
        );
    }
}

fn reading(engine: &mut Engine, effects: &Shared) {
    let shared = Rc::clone(effects);
    engine.register_type_with_name::<Table>("aggregation");
    engine.register_fn(intrinsics::TABLE, move |index: i64| -> Fallible<Table> {
        let index = index as usize;
        shared.borrow().tables.all().get(index).ok_or("no such aggregation")?;
        Ok(Table { index, effects: Rc::clone(&shared) })
    });
    let top = |table: Table, count: i64| {
        let count = usize::try_from(count).unwrap_or(0);
        rows::top(&table.effects.borrow().tables.all()[table.index], count)
    };
    engine.register_fn("top", top);
    engine.register_fn("rows", move |table: Table| top(table, i64::MAX));
    engine
        .register_fn("clear", |table: Table| table.effects.borrow_mut().tables.clear(table.index));
    engine.register_fn("prune", |table: Table, depth: i64| {
        let depth = usize::try_from(depth).unwrap_or(0);
        i64::try_from(table.effects.borrow_mut().tables.prune(table.index, depth))
            .unwrap_or(i64::MAX)
    });
    engine.register_fn("len", |it: Table| it.effects.borrow().tables.all()[it.index].len() as i64);
}

fn printing(engine: &mut Engine, effects: &Shared) {
    let print = |effects: &Shared, line: &str| effects.borrow_mut().write(|out, _| out.print(line));
    let shared = Rc::clone(effects);
    engine.on_print(move |line| print(&shared, line));
    let shared = Rc::clone(effects);
    engine.on_debug(move |line, _, _| print(&shared, line));
    for count in 0..=intrinsics::MAX_PRINTF_VALUES {
        let shared = Rc::clone(effects);
        engine.register_raw_fn(
            "printf",
            parameters::<Dynamic>(count),
            move |context, arguments| {
                let format = arguments[0].clone().into_immutable_string();
                let format = format.map_err(|_| "`printf` takes a format string first")?;
                let line =
                    printf::format(&format, &mut arguments[1..], |it| text_of(&context, it))?;
                print(&shared, line.strip_suffix('\n').unwrap_or(&line));
                Ok(())
            },
        );
    }
    for (name, format) in [("fmt_time", fmt_time as fn(f64) -> String), ("fmt_size", fmt_size)] {
        engine.register_fn(name, move |number: i64| format(number as f64));
        engine.register_fn(name, move |number: f64| format(number));
        engine.register_fn(name, |(): ()| "null");
    }
}

fn text_of(context: &NativeCallContext, value: &mut Dynamic) -> String {
    if value.is_string() {
        return value.to_string();
    }
    let text = context.call_native_fn_raw("to_string", true, &mut [value]);
    text.unwrap_or_else(|_| value.clone()).to_string()
}

fn showing(engine: &mut Engine, effects: &Shared) {
    for view in View::ALL {
        let (plain, with_options) = (Rc::clone(effects), Rc::clone(effects));
        if view == View::Timeline {
            let nothing = || Dynamic::from_array(Vec::new());
            engine.register_fn(view.name(), move || show(&plain, view, nothing(), Map::new()));
            engine.register_fn(view.name(), move |map: Map| {
                show(&with_options, view, nothing(), map)
            });
        } else {
            engine.register_fn(view.name(), move |data: Dynamic| {
                show(&plain, view, data, Map::new())
            });
            engine.register_fn(view.name(), move |data: Dynamic, map: Map| {
                show(&with_options, view, data, map)
            });
        }
    }
}

/// A wrong option is an error, but must not cost the results: the view is shown without it.
fn show(effects: &Shared, view: View, data: Dynamic, map: Map) -> Fallible<()> {
    let mut options = Options::default();
    let mut outcome = Ok(());
    for (name, value) in map {
        let value = to_value(&value).unwrap_or_else(|| value.to_string().as_str().into());
        outcome = outcome.and(options.set(&name, &value));
    }
    if let Some(table) = data.read_lock::<Table>() {
        effects
            .borrow_mut()
            .write(|out, tables| out.show(view, &tables.all()[table.index], &options));
    } else if let Some(indexes) = side_by_side(&data).filter(|_| view == View::Table) {
        let keys = |&index: &usize| effects.borrow().tables.all()[index].keys.len();
        if indexes.iter().any(|index| keys(index) != keys(&indexes[0])) {
            return Err("aggregations in one table must have the same number of keys".into());
        }
        effects.borrow_mut().write(|out, tables| {
            let columns: Vec<_> = indexes.iter().map(|&index| &tables.all()[index]).collect();
            out.show_columns(&columns, &options)
        });
    } else {
        let made = one_off(view, &data)?;
        effects.borrow_mut().write(|out, _| out.show(view, &made, &options));
    }
    Ok(outcome?)
}

/// The indexes in `[@a, @b]`.
fn side_by_side(data: &Dynamic) -> Option<Vec<usize>> {
    let items = data.as_array_ref().ok().filter(|items| !items.is_empty())?;
    items.iter().map(|item| Some(item.read_lock::<Table>()?.index)).collect()
}

fn one_off(view: View, data: &Dynamic) -> Fallible<Aggregation> {
    if let Ok(rows) = data.as_array_ref() {
        return rows::aggregation(&rows);
    }
    match to_value(data) {
        Some(Value::Calls(nodes)) => Ok(Aggregation::from_calls(&nodes)),
        _ => {
            let (view, found) = (view.name(), describe(data));
            Err(format!("`{view}` takes an aggregation, its rows or calls(), not {found}").into())
        }
    }
}
