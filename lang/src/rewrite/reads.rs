//! Turns what a clause reads of its event into inputs.

use jscript_plan::table::{PROBES, ProbeInfo};
use jscript_plan::{Context, Field, Form, Pattern, Read, Root, Step};

use super::{Checked, Rewriter, Setting, hints};
use crate::compiled::ClauseInput;
use crate::diagnostic::Diagnostic;
use crate::intrinsics;
use crate::source::Span;
use crate::syntax::{Bracket, Kind, Token, split_at_commas};

const MAX_INPUTS: usize = 64;
const MAX_STEPS: usize = 32;

/// The functions that read the event, with the least and the most arguments that they take.
pub const READERS: [(&str, usize, usize); 14] = [
    ("within", 1, 1),
    ("depth", 0, 1),
    ("path", 0, 1),
    ("task", 1, 1),
    ("calls", 1, 1),
    ("stack", 0, 1),
    ("frame", 1, 1),
    ("retainers", 0, 0),
    ("holds", 0, 0),
    ("process_cpu", 0, 0),
    ("static_field", 1, 1),
    ("thread_local", 1, 1),
    ("mdc", 1, 1),
    ("recorded", 1, 1),
];

/// A value of the target and the fields and elements that lead to it.
struct Chain {
    root: Root,
    steps: Vec<Step>,
    /// How many tokens it covers.
    len: usize,
}

impl Rewriter<'_> {
    pub(super) fn common_fields(&self) -> Vec<&'static str> {
        let first = self.clause.probes.iter().take(1).flat_map(|probe| probe.all_fields());
        first.filter(|name| self.clause.probes.iter().all(|it| it.has_field(name))).collect()
    }

    pub(super) fn field(&mut self, name: &str, tokens: &[Token]) -> Checked<usize> {
        if let Some(chain) = self.chain(tokens, Form::Copy)? {
            return self.target(chain, tokens);
        }
        self.require_field(name, tokens[0].span, Form::Copy)?;
        check_not_assigned(tokens, 1)?;
        match Field::named(name) {
            Some(field) => self.input(Read::Field(field), tokens[0].span)?,
            None if name == "caller" => {
                self.input(Read::Context(Context::Caller), tokens[0].span)?
            }
            None => {
                self.uses.probe_name = true;
                self.out.replace(intrinsics::PROBE, tokens[0].span);
            }
        }
        Ok(1)
    }

    /// A call of one of the [`READERS`].
    pub(super) fn reader(
        &mut self,
        name: &str,
        given: &[&[Token]],
        tokens: &[Token],
    ) -> Checked<usize> {
        let span = tokens[0].span.to(tokens[1].span);
        if self.setting != Setting::Clause {
            return Err(self.out_of_reach(&format!("{name}()"), span));
        }
        if let Some(chain) = self.chain(tokens, Form::Copy)? {
            return self.target(chain, tokens);
        }
        if name != "process_cpu" {
            self.require_function(name, span)?;
        }
        let argument = given.first().map(|it| self.constant_argument(it, span)).transpose()?;
        let read = match (name, argument) {
            ("process_cpu", _) => Read::ProcessCpu,
            ("retainers", _) => Read::Retainers,
            ("holds", _) => Read::Holds,
            ("stack", None) => Read::Stack { innermost: None },
            ("stack", Some(count)) => {
                let count = count.as_int().ok().and_then(|count| usize::try_from(count).ok());
                let wrong = || Diagnostic::at(span, "`stack` takes a number of frames");
                Read::Stack { innermost: Some(count.ok_or_else(wrong)?) }
            }
            ("frame", Some(pattern)) => {
                let pattern = self.compiler.pattern(&pattern, span)?;
                let parsed = Pattern::parse(&self.compiler.patterns[pattern]);
                if parsed.is_ok_and(|it| it.needs_annotations()) {
                    let error = Diagnostic::at(span, "`frame` cannot match by annotation");
                    return Err(error.hint("name the classes or their package"));
                }
                Read::Frame(pattern)
            }
            ("mdc", Some(key)) => Read::Mdc(key.into_string().map_err(|_| {
                Diagnostic::at(span, "`mdc` takes a key").hint("write it as `mdc(\"tenant\")`")
            })?),
            ("recorded", Some(value)) => Read::Recorded(value.into_string().map_err(|_| {
                Diagnostic::at(span, "`recorded` takes a value's name")
                    .hint("write it as `recorded(\"args[0]\")`")
            })?),
            ("depth", None) => Read::Context(Context::Depth(None)),
            (_, None) => Read::Context(Context::Path(None)),
            (_, Some(pattern)) => {
                let pattern = self.compiler.pattern(&pattern, span)?;
                let context = self.compiler.context(pattern, span)?;
                Read::Context(match name {
                    "within" => Context::Within(context),
                    "depth" => Context::Depth(Some(context)),
                    "path" => Context::Path(Some(context)),
                    "task" => Context::Task(context),
                    _ => Context::Calls(context),
                })
            }
        };
        // `path().pop()` must not shorten the next `path()`.
        if tokens.get(2).is_some_and(Token::is_dot) {
            self.out.replace(&format!("{}(", intrinsics::COPY), span);
            self.input(read, span)?;
            self.out.replace(")", span);
        } else {
            self.input(read, span)?;
        }
        Ok(2)
    }

    /// `len(x)`, `class_of(x)` or `id(x)`. Tells whether `x` is a chain, which the target can
    /// answer for without a copy.
    pub(super) fn measure(&mut self, form: Form, argument: &[Token], span: Span) -> Checked<bool> {
        match self.chain(argument, form)? {
            Some(Chain { root, steps, len }) if len == argument.len() && root != Root::Args => {
                self.input(Read::Target { root, steps, form }, span).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn target(&mut self, chain: Chain, tokens: &[Token]) -> Checked<usize> {
        let Chain { root, steps, mut len } = chain;
        let after = &tokens[len..];
        let is_indexed = |it: &Token| it.inside(Bracket::Square).is_some();
        let is_printed =
            matches!(after, [dot, method, ..] if dot.is_dot() && method.is("to_string"));
        let mut form = match after.first() {
            Some(next) if is_indexed(next) && root != Root::Args => Form::Items,
            _ if root == Root::Args && is_printed => Form::Copy,
            _ if self.is_only_shown(tokens[0].span.to(tokens[len - 1].span), after) => Form::Copy,
            _ => Form::Whole,
        };
        if let [dot, method, arguments, ..] = &tokens[len..]
            && dot.is_dot()
            && arguments.inside(Bracket::Round).is_some_and(<[Token]>::is_empty)
            && let Some(asked) = method.word().and_then(form_named)
            && root != Root::Args
        {
            (form, len) = (asked, len + 3);
        }
        check_not_assigned(tokens, len)?;
        self.input(Read::Target { root, steps, form }, tokens[0].span.to(tokens[len - 1].span))?;
        Ok(len)
    }

    fn chain(&mut self, tokens: &[Token], form: Form) -> Checked<Option<Chain>> {
        let start = match self.thread_local(tokens)? {
            None => self.root(tokens, form)?.map(|(root, len)| Chain { root, steps: vec![], len }),
            found => found,
        };
        let Some(Chain { root, mut steps, mut len }) = start else { return Ok(None) };
        while root != Root::Args
            && let Some((step, more)) = self.chain_step(&tokens[len..])?
        {
            if steps.len() >= MAX_STEPS {
                let message = format!("a chain may have {MAX_STEPS} steps");
                return Err(Diagnostic::at(tokens[len].span, message));
            }
            steps.push(step);
            len += more;
        }
        if form == Form::Id && !steps.is_empty() && root == Root::Receiver {
            self.require_field("receiver", tokens[0].span, Form::Copy)?;
        }
        Ok(Some(Chain { root, steps, len }))
    }

    /// `thread_local(x)`, where `x` is a static field's name or a chain.
    fn thread_local(&mut self, tokens: &[Token]) -> Checked<Option<Chain>> {
        const NAME: &str = "thread_local";
        let [name, call, ..] = tokens else { return Ok(None) };
        let is_built_in = name.is(NAME)
            && self.setting == Setting::Clause
            && self.arities(self.module, NAME).count() == 0;
        let Some(given) = call.inside(Bracket::Round).filter(|_| is_built_in) else {
            return Ok(None);
        };
        let span = name.span.to(call.span);
        self.require_function(NAME, span)?;
        let (root, mut steps) = match self.chain(given, Form::Copy)? {
            Some(it) if it.len == given.len() && it.root != Root::Args => (it.root, it.steps),
            _ => (self.static_field(NAME, given, span)?, Vec::new()),
        };
        steps.push(Step::OfThread);
        Ok(Some(Chain { root, steps, len: 2 }))
    }

    fn root(&mut self, tokens: &[Token], form: Form) -> Checked<Option<(Root, usize)>> {
        let Some(name) = tokens.first().and_then(Token::word) else { return Ok(None) };
        let span = tokens[0].span;
        match tokens.get(1).and_then(|it| it.inside(Bracket::Round)) {
            _ if self.setting != Setting::Clause => return Ok(None),
            Some(given)
                if name == "static_field" && self.arities(self.module, name).count() == 0 =>
            {
                let root = self.static_field(name, given, span.to(tokens[1].span))?;
                return Ok(Some((root, 2)));
            }
            None if !self.is_hidden(name) => {}
            _ => return Ok(None),
        }
        let takes_step = matches!(name, "args" | "locals");
        let step = if takes_step { self.chain_step(&tokens[1..]) } else { Ok(None) };
        let found = match (name, step) {
            ("receiver", _) => (Root::Receiver, 1),
            ("retval", _) => (Root::Retval, 1),
            ("exception", _) => (Root::Exception, 1),
            ("args", Ok(Some((Step::Index(at @ 0..), len)))) => (Root::Arg(at as usize), 1 + len),
            ("args", _) => (Root::Args, 1),
            ("locals", Ok(Some((Step::Field(local), len)))) => (Root::Local(local), 1 + len),
            ("locals", _) => {
                let error = Diagnostic::at(span, "`locals` needs a variable's name");
                return Err(error.hint("write `locals.total` for the Java variable `total`"));
            }
            _ => return Ok(None),
        };
        self.require_field(name, span, form)?;
        Ok(Some(found))
    }

    fn static_field(&mut self, function: &str, given: &[Token], span: Span) -> Checked<Root> {
        let given = split_at_commas(given);
        hints::check_arity(function, given.len(), vec![1], span)?;
        let name = self.constant_argument(given[0], span)?.into_string().unwrap_or_default();
        match name.replace("::", ".").replace(['/', '#'], ".").rsplit_once('.') {
            Some((class, field)) if !class.is_empty() && !field.is_empty() => {
                Ok(Root::Static { class: class.into(), field: field.into() })
            }
            _ => Err(Diagnostic::at(
                span,
                format!("`{function}` takes a class's and a field's name"),
            )
            .hint(format!("write it as `{function}(\"com.acme.Shop.CURRENT\")`"))),
        }
    }

    fn chain_step(&mut self, tokens: &[Token]) -> Checked<Option<(Step, usize)>> {
        match tokens {
            [_, _, call, ..] if tokens[0].is_dot() && call.inside(Bracket::Round).is_some() => {
                Ok(None)
            }
            [dot, name, ..] if dot.is_dot() => {
                Ok(name.word().map(|it| (Step::Field(it.into()), 2)))
            }
            [Token { kind: Kind::Group(Bracket::Square, index), span }, ..] => {
                Ok(self.index_step(index, *span)?.map(|step| (step, 1)))
            }
            _ => Ok(None),
        }
    }

    /// For an index or a key that is a constant or another chain.
    fn index_step(&mut self, index: &[Token], span: Span) -> Checked<Option<Step>> {
        if let [Token { kind: Kind::Literal(text), .. }] = index
            && let Ok(index) = text.parse()
        {
            return Ok(Some(Step::Index(index)));
        }
        if self.is_constant(index) {
            let key = self.constant_argument(index, span)?;
            return Ok(key
                .as_int()
                .ok()
                .map(Step::Index)
                .or(key.into_string().ok().map(Step::Key)));
        }
        let chain = self.chain(index, Form::Copy)?;
        let chain = chain.filter(|it| it.len == index.len() && it.root != Root::Args);
        Ok(chain.map(|Chain { root, steps, .. }| {
            Step::At(Box::new(Read::Target { root, steps, form: Form::Copy }))
        }))
    }

    fn input(&mut self, read: Read, span: Span) -> Checked {
        for key in &read.with_keys()[1..] {
            self.use_input((*key).clone(), span)?;
        }
        let index = self.use_input(read, span)?;
        self.last_input = Some((index, span));
        self.out.replace(&format!("{}{index}", intrinsics::INPUT), span);
        Ok(())
    }

    /// A value that is both shown and tested is read once, and whole.
    fn use_input(&mut self, read: Read, span: Span) -> Checked<usize> {
        let inputs = &mut self.clause.inputs;
        let known = inputs.iter().position(|input| whole(&input.read) == whole(&read));
        let index = known.unwrap_or_else(|| {
            inputs.push(ClauseInput { read: read.clone(), span, plain_uses: 0 });
            inputs.len() - 1
        });
        if read == whole(&read) {
            inputs[index].read = read;
        }
        if index >= MAX_INPUTS {
            let message = format!("a clause may read {MAX_INPUTS} different things of an event");
            return Err(Diagnostic::at(span, message).hint("split it into two clauses"));
        }
        inputs[index].plain_uses += 1;
        self.uses.inputs.insert(index);
        Ok(index)
    }

    fn require_field(&self, name: &str, span: Span, form: Form) -> Checked {
        let as_id = format!("id({name})");
        self.require(&format!("field `{name}`"), span, |probe| {
            probe.has_field(name) || form == Form::Id && probe.has_field(&as_id)
        })
    }

    pub(super) fn require_function(&self, name: &str, span: Span) -> Checked {
        self.require(&format!("`{name}()`"), span, |probe| probe.has_function(name))
    }

    fn require(&self, what: &str, span: Span, has_it: impl Fn(&ProbeInfo) -> bool) -> Checked {
        let Some(lacking) = self.clause.probes.iter().find(|probe| !has_it(probe)) else {
            return Ok(());
        };
        let having: Vec<&str> = PROBES.iter().filter(|it| has_it(it)).map(|it| it.name).collect();
        let error = Diagnostic::at(span, format!("`{}` has no {what}", lacking.name))
            .hint(format!("these probes have it: {}", having.join(", ")));
        Err(match self.clause.probes.len() {
            1 => error.hint(format!("this one's fields are {}", self.common_fields().join(", "))),
            _ => error.hint("a clause may use only what all its probes have"),
        })
    }
}

fn whole(read: &Read) -> Read {
    let mut read = read.clone();
    if let Read::Target { form: form @ Form::Copy, .. } = &mut read {
        *form = Form::Whole;
    }
    read
}

pub fn form_named(function: &str) -> Option<Form> {
    match function {
        "len" => Some(Form::Len),
        "class_of" => Some(Form::ClassOf),
        "id" => Some(Form::Id),
        _ => None,
    }
}

fn check_not_assigned(tokens: &[Token], len: usize) -> Checked {
    if !tokens.get(len).is_some_and(Token::is_assignment) {
        return Ok(());
    }
    Err(Diagnostic::at(
        tokens[0].span.to(tokens[len - 1].span),
        "a script cannot change the target",
    )
    .hint("to compare, write `==`; for a variable of your own, declare it with `let`"))
}
