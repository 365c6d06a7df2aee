//! What the numbers of a tree or a graph mean.

use jscript_plan::{Function, Number, Unit};

use crate::units::{fmt_count, fmt_number};
use crate::{Aggregation, Measure, Weight};

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub unit: Option<Unit>,
    /// The value is the number of events, so there is no need to show both.
    pub counts: bool,
    /// What one event is called.
    pub event: &'static str,
    weight: Weight,
}

/// A number of events and the sum of their values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub events: u64,
    pub value: f64,
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        self.events = self.events.saturating_add(other.events);
        self.value += other.value;
    }
}

impl Scale {
    pub fn of(data: &Aggregation, weight: Weight) -> Self {
        let calls = data.inclusive || data.keys.iter().any(|key| key == "caller");
        let counts = data.function == Function::Count;
        let event = if calls { "call" } else { "event" };
        Scale { unit: data.unit.filter(|_| !counts), counts, event, weight }
    }

    /// Only sums add up along a branch, so `min`, `max` and `avg` are shown by theirs too.
    pub fn amount(&self, measure: &Measure) -> Amount {
        let events = measure.stats.count;
        let value = if self.counts { events as f64 } else { measure.stats.sum.as_f64() };
        Amount { events, value: if value.is_finite() { value } else { 0.0 } }
    }

    pub fn by_events(&self) -> bool {
        self.counts || self.weight == Weight::Calls
    }

    /// How much room it deserves, which is never less than none.
    pub fn weigh(&self, amount: Amount) -> f64 {
        if self.by_events() { amount.events as f64 } else { amount.value.max(0.0) }
    }

    pub fn show_value(&self, value: f64) -> String {
        match self.unit {
            None if value.fract() == 0.0 && value.abs() < 1e30 => fmt_count(value as i128),
            unit => fmt_number(Number::Float(value), unit),
        }
    }

    pub fn show_weight(&self, amount: Amount) -> String {
        if self.by_events() { fmt_count(amount.events) } else { self.show_value(amount.value) }
    }
}

pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", share(part, whole) * 100.0)
}
