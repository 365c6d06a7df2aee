//! Several kinds of advice for one class.

use jscript_weaver::{Advice, Call, Method, Point, Wants};

pub struct Layered<'l> {
    /// First in and last out, so that a method's own probes have the context that it carries.
    pub around: Option<&'l mut dyn Advice>,
    /// For methods, then for allocations: an object shows once its constructor has left the traced
    /// stack.
    pub in_turn: [Option<&'l mut dyn Advice>; 2],
}

impl Advice for Layered<'_> {
    fn begin(&mut self, method: &Method) -> Option<Wants> {
        let all = self.around.iter_mut().chain(self.in_turn.iter_mut().flatten());
        all.filter_map(|advice| advice.begin(method)).reduce(|one, other| Wants {
            lines: one.lines || other.lines,
            allocations: one.allocations || other.allocations,
            invocations: one.invocations || other.invocations,
        })
    }

    fn calls(&mut self, point: Point) -> Vec<Call> {
        let around = self.around.as_mut().map_or(Vec::new(), |advice| advice.calls(point));
        let own = self.in_turn.iter_mut().flatten().flat_map(|advice| advice.calls(point));
        match point {
            Point::Return | Point::Unwind => own.chain(around).collect(),
            _ => around.into_iter().chain(own).collect(),
        }
    }
}
