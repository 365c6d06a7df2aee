//! Finds what a variable's name stands for: the script's own names hide the built-in ones.

use jscript_plan::table::PROBES;
use rhai::Dynamic;

use super::{Checked, Rewriter, Setting, evaluate, global_name, hints};
use crate::compiler::Binding;
use crate::diagnostic::Diagnostic;
use crate::intrinsics;
use crate::source::Span;
use crate::syntax::{Bracket, Kind, Token, split_at_commas};

impl Rewriter<'_> {
    pub(super) fn is_local(&self, name: &str) -> bool {
        self.locals.iter().any(|local| local.name == name)
    }

    pub(super) fn binding(&self, name: &str) -> Option<Binding> {
        self.compiler.modules[self.module].names.get(name).copied()
    }

    pub(super) fn is_hidden(&self, name: &str) -> bool {
        self.is_local(name) || self.binding(name).is_some()
    }

    pub(super) fn variable(&mut self, name: &str, tokens: &[Token]) -> Checked<usize> {
        let span = tokens[0].span;
        let is_field = PROBES.iter().any(|probe| probe.has_field(name));
        let options = self.compiler.options;
        let sees_globals = matches!(self.setting, Setting::Clause | Setting::FirstValue);
        match self.binding(name) {
            _ if self.is_local(name) || name == "this" => self.single(&tokens[0])?,
            _ if name == "null" => self.out.replace("()", span),
            _ if name == "self" => return self.thread_variable(tokens),
            Some(Binding::Constant(index)) => self.constant(index, span, tokens.get(1))?,
            Some(Binding::Global) if sees_globals => self.out.replace(&global_name(name), span),
            Some(Binding::Global) => return Err(self.out_of_reach(name, span)),
            None if is_field && self.setting == Setting::Clause => return self.field(name, tokens),
            None if self.arities(self.module, name).next().is_some() => {
                let name = self.compiler.function_name(self.module, name);
                self.out.replace(&format!("Fn(\"{name}\")"), span);
            }
            None if name == "live" => self.out.replace(&(!options.dumps).to_string(), span),
            None if name == "has_source" => self.out.replace(&options.source.to_string(), span),
            None if is_field => return Err(self.out_of_reach(name, span)),
            None => return Err(self.unknown_variable(name, tokens)),
        }
        Ok(1)
    }

    /// `module::NAME` or `module::function(...)`.
    pub(super) fn qualified(&mut self, tokens: &[Token]) -> Checked<usize> {
        let (mut module, mut at) = (self.module, 0);
        while tokens.get(at + 1).is_some_and(|it| it.is("::")) {
            let alias = tokens[at].word().unwrap_or_default();
            let imports = &self.compiler.modules[module].imports;
            let found = imports.get(alias).copied().or((alias == "global").then_some(module));
            module = found.ok_or_else(|| {
                Diagnostic::at(tokens[at].span, format!("unknown module `{alias}`"))
                    .suggest(alias, imports.keys().map(String::as_str))
                    .or_hint(format!("add `import \"{alias}\" as {alias};` at the top level"))
            })?;
            at += 2;
        }
        let Some(name) = tokens.get(at).and_then(Token::word) else {
            return Err(Diagnostic::at(tokens[at - 1].span, "expected a name after `::`"));
        };
        let (span, next) = (tokens[0].span.to(tokens[at].span), tokens.get(at + 1));
        let target = &self.compiler.modules[module];
        match (next.and_then(|it| it.inside(Bracket::Round)), target.names.get(name)) {
            (Some(arguments), _) if self.arities(module, name).next().is_some() => {
                let count = split_at_commas(arguments).len();
                hints::check_arity(name, count, self.arities(module, name).collect(), span)?;
                self.out.replace(&self.compiler.function_name(module, name), span);
            }
            (None, Some(&Binding::Constant(index))) => self.constant(index, span, next)?,
            _ => {
                let functions = target.file.functions.iter().map(|it| &it.name.text);
                let names = functions.chain(target.names.keys()).map(String::as_str);
                let error = Diagnostic::at(span, format!("this module has no such `{name}`"));
                return Err(error.suggest(name, names));
            }
        }
        Ok(at + 1)
    }

    /// The value of an argument that must be known before tracing begins.
    pub(super) fn constant_argument(&mut self, tokens: &[Token], call: Span) -> Checked<Dynamic> {
        if tokens.is_empty() {
            return Err(Diagnostic::at(call, "an argument is missing"));
        }
        if let Some(local) = self.first_local(tokens) {
            let name = local.word().unwrap_or_default();
            return Err(not_constant(name, local.span));
        }
        evaluate(self.compiler, self.module, Setting::Argument, tokens)
    }

    fn first_local<'t>(&self, tokens: &'t [Token]) -> Option<&'t Token> {
        tokens.iter().find_map(|token| match &token.kind {
            Kind::Word(name) => self.is_local(name).then_some(token),
            Kind::Group(_, inner) | Kind::Template(inner) => self.first_local(inner),
            _ => None,
        })
    }

    /// Whether the tokens are plain arithmetic on literals and constants.
    pub(super) fn is_constant(&self, tokens: &[Token]) -> bool {
        tokens.iter().all(|token| match &token.kind {
            Kind::Word(name) => {
                !self.is_local(name) && matches!(self.binding(name), Some(Binding::Constant(_)))
            }
            Kind::Literal(_) | Kind::Symbol("+" | "-" | "*") => true,
            _ => false,
        })
    }

    fn constant(&mut self, index: usize, span: Span, next: Option<&Token>) -> Checked {
        if next.is_some_and(Token::is_assignment) {
            let name = self.compiler.sources.text(span);
            return Err(Diagnostic::at(span, format!("`{name}` is a constant"))
                .hint("for a variable that all clauses share, declare it with `let`"));
        }
        // As a literal it is faster, and can be a case of a `switch`.
        let literal = self.compiler.machine.constant(index).and_then(|value| {
            let is_plain = |text: &str| {
                text.len() < 200
                    && text.chars().all(|it| matches!(it, ' '..='~' if it != '"' && it != '\\'))
            };
            match value.as_immutable_string_ref() {
                Ok(text) => is_plain(&text).then(|| format!("\"{}\"", *text)),
                Err(_) => value.as_int().ok().filter(|it| *it >= 0).map(|it| it.to_string()),
            }
        });
        let has_member = next.is_some_and(|it| it.is_dot() || it.inside(Bracket::Square).is_some());
        let literal = literal.filter(|_| !has_member);
        let text = literal.unwrap_or_else(|| format!("{}({index})", intrinsics::CONSTANT));
        self.out.replace(&text, span);
        Ok(())
    }

    fn thread_variable(&mut self, tokens: &[Token]) -> Checked<usize> {
        let name = tokens.get(2).and_then(Token::word).filter(|_| tokens[1].is("."));
        let Some(name) = name else {
            hints::check_habits(&tokens[1..])?;
            return Err(Diagnostic::at(tokens[0].span, "`self` needs a variable's name")
                .hint("write `self.name`"));
        };
        let span = tokens[0].span.to(tokens[2].span);
        if self.setting != Setting::Clause {
            return Err(self.out_of_reach("self", span));
        }
        if let Some(probe) = self.clause.probes.iter().find(|probe| !probe.has_thread()) {
            let message = format!("`{}` fires on no thread, so it has no `self`", probe.name);
            return Err(Diagnostic::at(span, message).hint("use a global, declared with `let`"));
        }
        let names = || self.compiler.thread_variables.iter().map(|(name, _)| name.as_str());
        let index = names().position(|known| known == name).ok_or_else(|| {
            Diagnostic::at(span, format!("`self.{name}` is not declared"))
                .suggest(name, names())
                .or_hint(format!("give it a first value at the top level: `self.{name} = 0;`"))
        })?;
        self.uses.thread_variables.insert(index);
        self.out.replace(&format!("{}{index}", intrinsics::THREAD_VARIABLE), span);
        Ok(3)
    }

    /// The error for something that only a clause can see.
    pub(super) fn out_of_reach(&self, name: &str, span: Span) -> Diagnostic {
        match self.setting {
            Setting::Function => Diagnostic::at(span, format!("a function cannot see `{name}`"))
                .hint("it sees only its arguments, params and consts; pass it what it needs"),
            Setting::Argument => not_constant(name, span),
            _ => Diagnostic::at(span, format!("`{name}` is not known before tracing begins"))
                .hint("use it in a clause"),
        }
    }

    fn unknown_variable(&self, name: &str, tokens: &[Token]) -> Diagnostic {
        let error = Diagnostic::at(tokens[0].span, format!("unknown variable `{name}`"));
        if let Some(hint) = hints::for_variable(name) {
            return error.hint(hint);
        }
        if self.compiler.thread_variables.iter().any(|(known, _)| known == name) {
            return error.hint(format!("did you mean `self.{name}`?"));
        }
        let locals = self.locals.iter().map(|local| local.name.as_str());
        let declared = self.compiler.modules[self.module].names.keys().map(String::as_str);
        let fields = self.common_fields();
        let error = error.suggest(name, locals.chain(declared).chain(fields.iter().copied()));
        error.or_hint(match self.setting {
            _ if tokens.get(1).is_some_and(Token::is_assignment) => {
                format!("declare it with `let {name} = ...;`, at the top level for a global")
            }
            Setting::Clause => format!("this clause's fields are {}", fields.join(", ")),
            Setting::Argument => "a pattern is a string in double quotes, as \"com.acme.*\"".into(),
            _ => "declare it with `const` or `param`".into(),
        })
    }
}

fn not_constant(name: &str, span: Span) -> Diagnostic {
    Diagnostic::at(span, format!("this must be known before tracing begins, and `{name}` is not"))
        .hint("use only literals, params and consts here")
}
