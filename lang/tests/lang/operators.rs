//! The probe site's operators against the real engine.

use jscript_lang::engine::{Allowance, to_dynamic, to_value};
use jscript_lang::{Options, Program};
use jscript_plan::{BinaryOp, Contents, Object, UnaryOp, Value, ops};

use crate::try_compile;

fn samples() -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(1);
    let object =
        |class: &str| Object { class: class.into(), contents: Contents::Unread, omitted: 0 };
    let mut values = vec![Value::Unit, Value::Bool(true), Value::Bool(false)];
    values.extend([0, 1, -1, 7, i64::MAX, i64::MIN, random.i64(..)].map(Value::Int));
    let floats = [0.0, -0.0, 1.0, 0.1 + 0.2, 0.3, 7.0, 1e13, 3e-14, 1e300, 1e-200, random.f64()];
    values.extend(floats.into_iter().chain([f64::NAN, f64::INFINITY]).map(Value::Float));
    values.extend(['a', 'é'].map(Value::Char));
    values.extend(["", "a", "ab", "aéab", "*b", "1"].map(Value::from));
    values.extend([vec![], vec!["a".into()], values.clone()].map(Value::List));
    values.push(Value::Path(["a"].into_iter().collect()));
    values.extend(["A", "B"].map(|class| Value::Object(object(class).into())));
    values
}

fn host(expression: &str) -> Program {
    let script = format!("method-entry(\"f\") {{ args[0]; args[1]; {expression} }}");
    try_compile(script, &[], Options { pushdown: false, ..Options::default() }).unwrap()
}

#[track_caller]
fn compare(program: &mut Program, operands: [&Value; 2], site: Result<Value, String>) {
    let rule = program.host_rules[0].as_ref().unwrap();
    for (input, value) in rule.inputs.iter().zip(operands) {
        program.machine.swap(&input.variable, &mut to_dynamic(value.clone()));
    }
    let result = program.machine.run(&rule.action, Allowance::Event);
    // As text, so that NaN equals NaN.
    let host = result.ok().map(|value| to_value(&value).unwrap().to_string());
    assert_eq!(site.ok().map(|it| it.to_string()), host, "{operands:?}\n{}", program.explain());
}

#[test]
fn each_operator_gives_what_rhai_gives() {
    use BinaryOp::*;
    let samples = samples();
    for (op, symbol) in [(UnaryOp::Not, "!"), (UnaryOp::Negate, "-")] {
        let mut program = host(&format!("{symbol}args[0]"));
        samples.iter().for_each(|it| compare(&mut program, [it, it], ops::unary(op, it)));
    }
    let arithmetic = [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor];
    let tests = [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Matches];
    for op in arithmetic.into_iter().chain(tests) {
        let symbol = ops::symbol(op);
        let mut plain = match op {
            Matches => host("matches(args[0], args[1])"),
            _ => host(&format!("args[0] {symbol} args[1]")),
        };
        let mut assigning = arithmetic
            .contains(&op)
            .then(|| host(&format!("let a = args[0]; a {symbol}= args[1]; a")));
        for (a, b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
            if is_a_slip_of_rhai(op, a, b) {
                continue;
            }
            compare(&mut plain, [a, b], ops::binary(op, a, b));
            // The planner keeps arrays out of the site's variables.
            if let Some(program) = &mut assigning
                && !matches!(a, Value::List(_) | Value::Path(_))
            {
                compare(program, [a, b], ops::binary(op, a, b));
            }
        }
    }
}

/// Rhai makes `"" - "a"` into `"a"`, and leaves a char a char after `+= ""`. The site does neither.
fn is_a_slip_of_rhai(op: BinaryOp, a: &Value, b: &Value) -> bool {
    match (op, a, b) {
        (BinaryOp::Subtract, Value::Text(empty), Value::Text(_))
        | (BinaryOp::Add, Value::Char(_), Value::Text(empty)) => empty.is_empty(),
        _ => false,
    }
}
