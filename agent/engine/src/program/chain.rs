//! The fields that woven code follows by itself, which spares the agent its calls back into the JVM.
//!
//! Only at run time does a chain turn out to end in an integer, a string or something else. So a
//! program has a variant for each, and the handle says which to run.

use jscript_plan::{Plan, Read, Root, Rule};
use jscript_weaver::Kind;

/// What a chain can end in, and whether that is a string. The helper class numbers them from 1.
pub const CHAIN_ENDS: [(Kind, bool); 5] = [
    (Kind::Boolean, false),
    (Kind::Int, false),
    (Kind::Long, false),
    (Kind::Object, true),
    (Kind::Object, false),
];

/// The helper class repeats it.
const FIELD_BITS: u32 = 5;
const LONGEST: usize = 3;

#[derive(Clone, Copy)]
pub struct Chain {
    /// From the low bits up, each field's place among the plan's, plus one.
    pub fields: u16,
    pub len: usize,
}

impl Chain {
    /// The fields with which every read of this root begins.
    pub(super) fn common_to(plan: &Plan, rules: &[&Rule], start: &Root) -> Option<Self> {
        if plan.needs.records || rules.iter().any(|rule| rule.reads_event()) {
            return None;
        }
        let reads = rules.iter().flat_map(|rule| rule.reads());
        let chains = reads.filter_map(|read| match read {
            Read::Target { root, steps, .. } if root == start => Some(&steps[..]),
            Read::Target { root: Root::Args, .. } => Some(&[]),
            _ => None,
        });
        let common = chains.reduce(|one, other| {
            &one[..one.iter().zip(other).take_while(|(a, b)| a == b).count()]
        })?;
        let number = |name: &str| {
            let at = plan.needs.fields.iter().position(|known| known == name)?;
            (at + 1 < 1 << FIELD_BITS).then_some(at as u16 + 1)
        };
        let numbers: Vec<_> =
            common.iter().take(LONGEST).map_while(|step| number(step.field()?)).collect();
        let fields = numbers.iter().rfold(0, |bits, number| bits << FIELD_BITS | number);
        (fields != 0).then_some(Chain { fields, len: numbers.len() })
    }
}
