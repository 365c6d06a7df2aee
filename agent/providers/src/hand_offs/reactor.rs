//! Reactor. A handler only assembles publishers; their callbacks run when a framework subscribes,
//! and then on whichever thread has a signal.
//!
//! So a publisher keeps the context that assembled it until it is subscribed to, and each subscriber
//! that this makes keeps it from there on. Many of both are never used, so only two hold a task
//! open: the publisher that its root assembled last, and then the subscriber that gets that one's result.

use jscript_engine::Work::Callback;
use jscript_engine::tasks;
use jscript_jvm::Ref;

use super::catalog::Kind::{Publisher, Subscriber};
use super::catalog::Reactor;
use super::pending::Job;
use super::step::Step;

impl<'a> Step<'_, 'a> {
    pub fn reactor(&mut self, action: Reactor, job: Job<'a>, subscriber: Option<Ref<'a>>) {
        match action {
            Reactor::Assemble => _ = self.assemble(job),
            Reactor::Subscribe => self.subscribe(job, subscriber),
            Reactor::NewSubscriber => self.bind_subscriber(job),
            Reactor::Signal => self.begin(Subscriber, self.borrow(Subscriber, job, Callback)),
            Reactor::Demand => {
                self.begin_if_any(Subscriber, self.borrow(Subscriber, job, Callback))
            }
            Reactor::Terminate => self.begin(Subscriber, self.take(Subscriber, job)),
            Reactor::Cancel => self.begin_if_any(Subscriber, self.take(Subscriber, job)),
        }
    }

    fn assemble(&mut self, publisher: Job) -> Option<()> {
        let hand_off = self.hand_off(Callback)?;
        if !tasks::runs_root(self.thread) {
            return self.put(Publisher, publisher, hand_off).map(drop);
        }
        let (hand_off, earlier) =
            (hand_off.holding(self.inspector, self.thread), self.notes().assembled.take());
        let earlier = earlier.and_then(|ticket| {
            self.waiting.of(Publisher).change(ticket, |it| {
                it.is_of_same_task(&hand_off).then(|| std::mem::replace(it, it.again(Callback)))
            })?
        });
        self.notes().assembled = self.put(Publisher, publisher, hand_off);
        self.release(earlier);
        Some(())
    }

    fn bind_subscriber(&mut self, subscriber: Job) {
        if self.has_context()
            && self.borrow(Subscriber, subscriber, Callback).is_none()
            && let Some(hand_off) = self.hand_off(Callback)
        {
            self.put(Subscriber, subscriber, hand_off);
        }
    }

    fn subscribe(&mut self, publisher: Job, subscriber: Option<Ref<'a>>) {
        let (assembled, has_context) = (self.take(Publisher, publisher), self.has_context());
        if let Some(subscriber) = subscriber.filter(|_| assembled.is_some() || has_context) {
            let subscriber = self.job(subscriber);
            // One that goes on to another source after an end was forgotten at that end.
            self.bind_subscriber(subscriber);
            if let Some(assembled) = assembled.as_ref().filter(|it| it.holds()) {
                let own = self.take(Subscriber, subscriber);
                self.put_holding(Subscriber, subscriber, own.unwrap_or(assembled.again(Callback)));
            }
        }
        self.begin_if_any(Subscriber, assembled);
    }
}
