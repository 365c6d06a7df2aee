//! Kotlin's coroutines.
//!
//! A `suspend` function gets the continuation that wants its result. Its call is open, under that
//! continuation, until it returns a result or else until the continuation is resumed with one.
//! Continuations form a chain that mirrors the calls, and its last link is the coroutine itself. So
//! the context of a continuation is that of the nearest link with an open call, or else the
//! coroutine's, and no other continuation needs remembering.

use jscript_engine::calls::{self, OpenCall};
use jscript_engine::{HandOff, Handle, Inputs, Work};
use jscript_inspect::values::Java;
use jscript_inspect::{Passed, Subject};
use jscript_jvm::{Jni, Ref};
use jscript_plan::{Root, Value};

use super::catalog::Kind::Coroutine;
use super::pending::{End, Job};
use super::step::Step;

/// What a continuation is resumed with.
struct Outcome<'a> {
    value: Option<Ref<'a>>,
    /// `Retval` or `Exception`.
    root: Root,
}

impl<'a> Subject<'a> for Outcome<'a> {
    fn root(&self, _: Jni<'a>, _: &Inputs, root: &Root) -> Option<Java<'a>> {
        (*root == self.root).then(|| Java::of(self.value, false))
    }
}

impl<'a> Step<'_, 'a> {
    /// The next link of a chain; `None` for its last, and in a `sequence`.
    fn completion(&self, link: Ref<'a>) -> Option<Ref<'a>> {
        self.field(link, "_context").object()?;
        // A flow's collector stands between two links, and has a field of its own for that.
        self.field(link, "completion_").object().or_else(|| self.field(link, "completion").object())
    }

    fn label(&self, continuation: Ref<'a>) -> i64 {
        if let Java::Plain(Value::Int(label)) = self.field(continuation, "label") {
            label
        } else {
            0
        }
    }

    /// The first link of a coroutine is made by whoever launches it.
    pub fn new_continuation(&mut self, completion: Ref<'a>) {
        if self.field(completion, "_context").is_null()
            && !self.class_starts_with(completion, "kotlinx.coroutines.flow.internal.NoOp")
            && let Some(hand_off) = self.hand_off(Work::Job)
        {
            self.put_holding(Coroutine, self.job(completion), hand_off);
        }
    }

    pub fn resume(&mut self, continuation: Job<'a>, result: Option<Ref<'a>>) {
        self.finish_calls(continuation, result);
        if let Some(completion) = self.completion(continuation.object) {
            let is_new = self.label(continuation.object) == 0;
            self.begin(Coroutine, self.context_below(completion, is_new));
        }
    }

    /// The coroutine gets its result.
    pub fn complete(&mut self, coroutine: Job<'a>, result: Option<Ref<'a>>) {
        self.finish_calls(coroutine, result);
        let launched = self.take(Coroutine, coroutine);
        self.begin_if_any(Coroutine, launched.as_ref().map(|it| it.again(Work::Callback)));
        self.release(launched);
    }

    fn context_below(&self, completion: Ref<'a>, is_new: bool) -> Option<HandOff> {
        let mut link = self.job(completion);
        loop {
            let open = self.waiting.calls.look(self.jni, link, End::Newest, OpenCall::continuation);
            match (open, self.completion(link.object)) {
                (Some(context), _) => return Some(context),
                (None, Some(next)) => link = self.job(next),
                // Only its first run has waited in a dispatcher's queue.
                (None, None) => {
                    return self.borrow(
                        Coroutine,
                        link,
                        if is_new { Work::Job } else { Work::Callback },
                    );
                }
            }
        }
    }

    fn finish_calls(&mut self, continuation: Job<'a>, result: Option<Ref<'a>>) {
        let (inspector, jni) = (self.inspector, self.jni);
        while let Some(call) = self.waiting.calls.take(inspector, jni, continuation, End::Newest) {
            let outcome =
                match result.filter(|&it| self.class_starts_with(it, "kotlin.Result$Failure")) {
                    Some(failure) => Outcome {
                        value: self.field(failure, "exception").object(),
                        root: Root::Exception,
                    },
                    None => Outcome { value: result, root: Root::Retval },
                };
            let event = (&inspector.see(jni, &outcome) as _, outcome.root == Root::Exception);
            call.finish(inspector, self.thread, event, &|| inspector.tool.current_cpu_time());
        }
    }

    /// The continuation that wants a call's result; `None` if this entry only resumes an earlier call.
    fn wanted_by(&self, passed: &Passed<'a>, inputs: &Inputs) -> Option<Job<'a>> {
        let given = passed.root(self.jni, inputs, &Root::Continuation)?.object()?;
        let wanted = match inputs.is_receiver(&Root::Continuation) {
            true => self.completion(given).filter(|_| self.label(given) == 0),
            false => Some(given).filter(|_| self.label(given) >= 0),
        };
        wanted.map(|it| self.job(it))
    }

    /// Gives the frame's token.
    pub fn enter_suspending(&mut self, site: Handle, passed: &Passed<'a>) -> Option<u64> {
        let (inspector, jni) = (self.inspector, self.jni);
        let wanted_by =
            self.wanted_by(passed, &inspector.sites.call(site.middle())?.entry.inputs)?;
        let event = &inspector.see(jni, passed);
        let token =
            Some(calls::enter(inspector, self.thread, site, event)).filter(|&it| it != 0)?;
        if let Some(call) = OpenCall::new(inspector, self.thread, event) {
            _ = self.waiting.calls.put(inspector, jni, wanted_by, call);
        }
        Some(Handle(token).of_suspending().0)
    }

    pub fn exit_suspending(
        &mut self,
        token: Handle,
        passed: &Passed<'a>,
        threw: bool,
    ) -> Option<()> {
        let (inspector, jni) = (self.inspector, self.jni);
        let site = calls::own_site(inspector, self.thread, token)?;
        let inputs = if threw { &site.unwind.inputs } else { &site.exit.inputs };
        let result = passed.root(jni, inputs, &Root::Retval).and_then(|it| it.object());
        let marker = "kotlin.coroutines.intrinsics.CoroutineSingletons";
        if result.is_some_and(|it| self.class_starts_with(it, marker)) {
            calls::suspend(inspector, self.thread, token, &|| inspector.tool.current_cpu_time());
            return Some(());
        }
        let given = passed.root(jni, inputs, &Root::Continuation)?.object()?;
        let wanted_by =
            if inputs.is_receiver(&Root::Continuation) { self.completion(given)? } else { given };
        let (wanted_by, calls) = (self.job(wanted_by), &self.waiting.calls);
        if calls.look(jni, wanted_by, End::Newest, |call| call.is_top(self.thread)) == Some(true) {
            calls.take(inspector, jni, wanted_by, End::Newest);
        }
        let event = &inspector.see(jni, passed);
        match threw {
            true => calls::unwind(inspector, self.thread, token, event),
            false => calls::exit(inspector, self.thread, token, event),
        }
        Some(())
    }
}
