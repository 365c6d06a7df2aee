//! Leaves it to woven code to count new objects, where nothing else is asked of them.
//!
//! A site's first object goes to the agent, which then knows its size and its maker.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jscript_bus::{Budget, Bus, Feed, RowHead, SiteCounter, Words, encode, lock};
use jscript_plan::{Expr, Field, Function, Plan, Read, Stmt, Value};

use crate::clock::Clock;
use crate::datum::Datum;
use crate::program::Program;
use crate::sites::Method;

/// What such a count adds to each object.
const NANOS: u64 = 8;

struct Started {
    counter: SiteCounter,
    method: Arc<Method>,
    charged: u64,
}

#[derive(Default)]
pub struct Counting(Mutex<Vec<Started>>);

impl Counting {
    /// `known` gives the fields that are the same for all objects that the counter would count.
    pub fn start<'a>(
        &self,
        (plan, bus, budget): (&Plan, Bus, &Budget),
        counter: SiteCounter,
        (method, program): (&Arc<Method>, &Program),
        known: &dyn Fn(Field) -> Option<Datum<'a>>,
    ) {
        let stmts = program.steps.iter().flat_map(|step| &plan.rules[step.rule].action);
        let feeds: Option<Vec<_>> = stmts.map(|stmt| feed(plan, stmt, known)).collect();
        let mut started = lock(&self.0);
        if !counter.is_free(bus) {
            return;
        }
        let fixed = if started.is_empty() { SiteCounter::BYTES } else { 0 };
        match feeds.filter(|feeds| budget.take(fixed + feeds.len() * SiteCounter::FEED_BYTES)) {
            Some(feeds) => {
                counter.start(bus, &feeds);
                started.push(Started { counter, method: method.clone(), charged: 0 });
            }
            None => counter.refuse(bus),
        }
    }

    /// Charges each method for what it has counted since the last call.
    pub(crate) fn charge(&self, bus: Bus, clock: &Clock) {
        for Started { counter, method, charged } in lock(&self.0).iter_mut() {
            let total = counter.total(bus);
            let new = total.saturating_sub(std::mem::replace(charged, total));
            method.ticks.fetch_add(clock.to_ticks(new.saturating_mul(NANOS)), Relaxed);
        }
    }
}

/// The row that a statement adds to, if the known fields settle it.
pub(crate) fn feed<'a>(
    plan: &Plan,
    stmt: &Stmt,
    known: &dyn Fn(Field) -> Option<Datum<'a>>,
) -> Option<Feed> {
    let Stmt::Aggregate { aggregation, keys, value, .. } = stmt else { return None };
    let mut key = Words::new();
    for part in keys {
        match part {
            Expr::Constant(value) => encode::value(&mut key, value),
            Expr::Read(Read::Field(field)) => Datum::encode(&known(*field)?, &mut key),
            _ => return None,
        }
    }
    let value = match (value, plan.aggregations[*aggregation].function) {
        (None, _) => 0,
        (_, Function::Histogram(_)) => return None,
        (Some(Expr::Read(Read::Field(field))), _) => match known(*field)? {
            Datum::Value(Value::Int(value)) => value as u64,
            _ => return None,
        },
        _ => return None,
    };
    Some(Feed { head: RowHead::new(*aggregation as u16), key, value })
}
