//! Which rules each kernel event fires, and what the kernel can drop on their behalf.

use jscript_plan::{Context, Pattern, Plan, Probe, Read, Rule, Stmt, Text, TypeFacts};
use jscript_usdt::kernel::{Event, Filter, MAX_ANSWERS, SYSCALLS, What};
use syscalls::Sysno;

pub struct KernelRule {
    pub index: usize,
    pub reads: Vec<Read>,
    clause: usize,
    /// The gate bits that must all be open. They are its whole predicate.
    gate: u64,
    wants: Wants,
}

enum Wants {
    /// A flag for each number.
    Syscalls(Vec<bool>),
    OffCpu {
        at_least: u64,
    },
}

pub struct Rules {
    rules: Vec<KernelRule>,
    pub questions: Vec<Context>,
}

impl Rules {
    pub fn new(plan: &Plan) -> Result<Self, String> {
        let questions = plan.kernel_questions();
        if questions.len() > MAX_ANSWERS {
            return Err(format!(
                "kernel probes can use at most {MAX_ANSWERS} different forms of `path`, `depth`, \
                 `task` and `caller`, but this script has {}",
                questions.len()
            ));
        }
        let rules = plan.kernel_rules().map(|(index, rule)| KernelRule::new(plan, index, rule));
        Ok(Rules { rules: rules.collect::<Result<_, _>>()?, questions })
    }

    /// One rule of each clause that the event fires.
    pub fn fired_by<'a>(&'a self, event: &'a Event) -> impl Iterator<Item = &'a KernelRule> {
        let mut last_clause = None;
        let matching = self.rules.iter().filter(|rule| rule.matches(event));
        matching.filter(move |rule| last_clause.replace(rule.clause) != Some(rule.clause))
    }

    pub fn filter(&self) -> Filter {
        let (mut syscall_gates, mut off_cpu_gates) = (Vec::new(), Vec::new());
        let mut filter = Filter { answers: self.questions.len(), ..Filter::default() };
        for rule in &self.rules {
            match &rule.wants {
                Wants::Syscalls(flags) => {
                    filter.syscalls.extend((0..SYSCALLS).filter(|&number| flags[number]));
                    syscall_gates.push(rule.gate);
                }
                &Wants::OffCpu { at_least } => {
                    filter.off_cpu = Some(filter.off_cpu.unwrap_or(u64::MAX).min(at_least));
                    off_cpu_gates.push(rule.gate);
                }
            }
        }
        let any_of = |gates: Vec<u64>| {
            if gates.contains(&0) { 0 } else { gates.iter().fold(0, |any, gate| any | gate) }
        };
        Filter {
            syscall_gate: any_of(syscall_gates),
            off_cpu_gate: any_of(off_cpu_gates),
            ..filter
        }
    }
}

impl KernelRule {
    fn new(plan: &Plan, index: usize, rule: &Rule) -> Result<Self, String> {
        let wants = match rule.probe {
            Probe::Syscall { names } => Wants::Syscalls(matching_syscalls(&plan.patterns[names])?),
            Probe::OffCpu { at_least } => Wants::OffCpu { at_least },
            other => unreachable!("{other:?} is no kernel probe"),
        };
        let [Stmt::Send(reads)] = &rule.action[..] else { unreachable!("it runs in the host") };
        let tested = Rule { action: Vec::new(), ..rule.clone() };
        let gate = tested.reads().into_iter().fold(0, |gate, read| match read {
            Read::Context(Context::Within(context)) => gate | 1 << context,
            other => unreachable!("the kernel cannot test {other:?}"),
        });
        Ok(KernelRule { index, reads: reads.clone(), clause: rule.clause, gate, wants })
    }

    fn matches(&self, event: &Event) -> bool {
        event.context.gate & self.gate == self.gate
            && match (&self.wants, event.what) {
                (Wants::Syscalls(flags), What::Syscall { number, .. }) => flags[number],
                (&Wants::OffCpu { at_least }, What::OffCpu) => event.duration >= at_least,
                _ => false,
            }
    }
}

/// One that is newer than our table goes by its number.
pub fn syscall_name(number: usize) -> Text {
    Sysno::new(number).map_or_else(|| format!("syscall_{number}").into(), |it| it.name().into())
}

fn matching_syscalls(texts: &[String]) -> Result<Vec<bool>, String> {
    let names: Vec<Text> = (0..SYSCALLS).map(syscall_name).collect();
    let flags = |texts: &[String]| {
        let pattern = Pattern::parse(texts).map_err(|error| error.to_string())?;
        let matches = |name: &Text| pattern.matches_type(&TypeFacts { name, ..Default::default() });
        Ok::<Vec<bool>, String>(names.iter().map(matches).collect())
    };
    // No system call is loaded later, so an alternative that matches none is a mistake.
    for alternative in texts.iter().flat_map(|text| text.split(',')).map(str::trim) {
        let wanted = alternative.trim_start_matches('!').trim_start();
        if !wanted.is_empty() && !flags(&[wanted.into()])?.contains(&true) {
            let nearest = names.iter().min_by_key(|name| strsim::damerau_levenshtein(name, wanted));
            return Err(format!(
                "`{wanted}` matches no system call of this architecture; the nearest name is `{}`",
                nearest.map_or("", Text::as_str)
            ));
        }
    }
    flags(texts)
}

#[test]
fn names_take_globs_and_exclusions_but_no_typos() {
    let matching = |text: &str| {
        let flags = matching_syscalls(&[text.into()])?;
        Ok::<Vec<_>, String>((0..SYSCALLS).filter(|&it| flags[it]).map(syscall_name).collect())
    };
    assert_eq!(matching("write, f*sync, !fsync").unwrap(), ["write", "fdatasync"]);
    assert!(matching("read, wirte").unwrap_err().contains("the nearest name is `write`"));
}
