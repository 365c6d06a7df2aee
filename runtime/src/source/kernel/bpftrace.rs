//! The bpftrace command that shows what a script's `usdt()` calls fire.

use std::path::Path;

use jscript_plan::{Plan, Probe, Stmt};

/// Ready to paste into a shell. `None` if the plan fires no USDT probe.
pub fn command(plan: &Plan, pid: u32, agent: &Path) -> Option<String> {
    // The target chose the path, so an odd one must not reach a shell. With -p, `*` finds it too.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
    let agent = agent.to_str().filter(|path| path.ends_with(".so") && path.chars().all(is_plain));
    let rules = plan.rules.iter().filter(|rule| fires_usdt(&rule.action));
    let fired: Vec<_> = rules.filter_map(|rule| example(plan, rule.probe)).collect();
    let mut clauses = Vec::new();
    for (name, action) in fired {
        let clause = format!("usdt:{}:jscript:{name} {{ {action} }}", agent.unwrap_or("*"));
        if !clauses.contains(&clause) {
            clauses.push(clause);
        }
    }
    (!clauses.is_empty())
        .then(|| format!("bpftrace -p {pid} -e '\n    {}'", clauses.join("\n    ")))
}

fn example(plan: &Plan, probe: Probe) -> Option<(&'static str, &'static str)> {
    let (pattern, name, action) = match probe {
        Probe::MethodEntry { methods } => {
            (methods, "method_entry", "@calls[str(arg0), str(arg1)] = count();")
        }
        Probe::MethodReturn { methods } => {
            (methods, "method_return", "@nanos[str(arg0), str(arg1)] = sum(arg4);")
        }
        Probe::Alloc { types, .. } => (types, "alloc", "@bytes[str(arg0)] = sum(arg1);"),
        Probe::Gc => return Some(("gc", "@pauses = hist(arg0);")),
        _ => return None,
    };
    plan.patterns[pattern].iter().any(|text| !text.trim().is_empty()).then_some((name, action))
}

fn fires_usdt(action: &[Stmt]) -> bool {
    action.iter().any(|stmt| match stmt {
        Stmt::If { then, otherwise, .. } => fires_usdt(then) || fires_usdt(otherwise),
        other => *other == Stmt::Usdt,
    })
}

#[test]
fn a_path_cannot_end_the_quotation() {
    let rule = jscript_plan::Rule {
        clause: 0,
        probe: Probe::Gc,
        predicate: None,
        action: vec![Stmt::Usdt],
    };
    let plan = Plan { rules: vec![rule], ..Plan::default() };
    let shown = |path| command(&plan, 7, Path::new(path)).unwrap();
    assert!(shown("/tmp/a.so").contains("usdt:/tmp/a.so:jscript:gc "));
    assert!(shown("/tmp/it's/a.so").contains("usdt:*:jscript:gc "));
}
