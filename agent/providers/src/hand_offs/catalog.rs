//! The methods in which the JDK and libraries hand work on and take it up, and what to do there.

use jscript_instrument::{At, Carrier, When};
use jscript_jvm::jdk_version;
use jscript_weaver::Source::{self, Callee, Parameter, This, Top};

/// Work that waits in one table. An object may be of several kinds at once, as an asynchronous stage
/// of a future is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pooled,
    Forked,
    Stage,
    Thread,
    NettyJob,
    NettyTimer,
    Publisher,
    Subscriber,
    Coroutine,
}

pub const KINDS: usize = Kind::Coroutine as usize + 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// The job is given to an executor.
    Submit,
    /// The same, unless the pool is the one that carries virtual threads.
    Fork,
    /// The same, unless it is periodic.
    Delay,
    /// The same, unless the thread serves more than this task.
    Start,
    /// This thread's submission of the job has failed.
    Withdraw,
    /// The same, if the method returns false.
    WithdrawUnlessTrue,
    /// The job will not run, if the method returns true.
    CancelIfTrue,
    /// No job that waits for the pool will run.
    CancelAll,
    /// Nor will the one at the head of its queue.
    CancelOldest,
    /// The job is called back later, perhaps more than once.
    Bind,
    /// It is not called back again.
    Forget,
    /// What the method hands off is no part of the task.
    Mute,
    Unmute,
    /// A pool's worker begins a job, which lasts until it is `Idle`.
    Work,
    Idle,
    /// The method runs the job.
    Run,
    /// The same on a thread that may be waiting for another job meanwhile.
    RunOrHelp,
    /// The method calls the job back.
    CallBack,
    /// The method begins new work, whatever led to it.
    Isolate,
    /// The method that began a piece of work ends.
    Leave,
    /// The same for a future's stage, which may be spent.
    LeaveStage,
    Reactor(Reactor),
    Kotlin(Kotlin),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reactor {
    Assemble,
    Subscribe,
    NewSubscriber,
    /// One that comes from upstream, on any thread.
    Signal,
    /// One that comes from the subscriber's own task.
    Demand,
    Terminate,
    Cancel,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kotlin {
    NewContinuation,
    /// The loop that resumes a chain of continuations begins.
    Enter,
    Resume,
    Complete,
}

pub struct Row {
    pub carrier: Carrier,
    pub kind: Kind,
    pub action: Action,
}

/// The job, its pool, and any other value.
type Passes = [Option<Source>; 3];

const NOTHING: Passes = [None; 3];
const fn job(job: Source) -> Passes {
    [Some(job), None, None]
}
const fn job_in(job: Source, pool: Source) -> Passes {
    [Some(job), Some(pool), None]
}
const fn job_with(job: Source, value: Source) -> Passes {
    [Some(job), None, Some(value)]
}

/// Gathers the rows of one kind of work and one class at a time.
struct Catalog {
    rows: Vec<Row>,
    kind: Kind,
    class: &'static str,
}

impl Catalog {
    fn of(&mut self, kind: Kind, class: &'static str) -> &mut Self {
        (self.kind, self.class) = (kind, class);
        self
    }

    /// `method` is a name, and may go on with the start of a descriptor.
    fn at(&mut self, at: At, method: &'static str, action: Action, passes: Passes) -> &mut Self {
        use {self::Kotlin::*, self::Reactor::*, Action::*};
        let (class, kind) = (self.class, self.kind);
        let when = match action {
            Submit
            | Fork
            | Delay
            | Start
            | Withdraw
            | WithdrawUnlessTrue
            | Bind
            | Mute
            | Idle
            | Isolate
            | Reactor(Assemble | NewSubscriber)
            | Kotlin(NewContinuation) => When::InContext,
            CancelIfTrue
            | CancelAll
            | CancelOldest
            | Forget
            | Work
            | Run
            | Reactor(Demand | Cancel) => When::Awaited(kind as u8),
            RunOrHelp | CallBack | Reactor(Subscribe | Signal | Terminate) | Kotlin(Enter) => {
                When::Either(kind as u8)
            }
            Unmute | Leave | LeaveStage | Kotlin(Resume | Complete) => When::Begun,
        };
        let is_for_subscribers = action == Reactor(NewSubscriber);
        let beside: &[_] = if is_for_subscribers { &["onNext(", "request(J)"] } else { &[] };
        let carrier = Carrier { class, method, beside, at, when, passes };
        self.rows.push(Row { carrier, kind, action });
        self
    }

    fn on(&mut self, method: &'static str, action: Action, passes: Passes) -> &mut Self {
        self.at(At::Entry, method, action, passes)
    }

    fn after(&mut self, method: &'static str, action: Action, passes: Passes) -> &mut Self {
        self.at(At::Return, method, action, passes)
    }

    fn submits(&mut self, method: &'static str, action: Action, passes: Passes) -> &mut Self {
        self.on(method, action, passes).at(At::Unwind, method, Action::Withdraw, passes)
    }

    fn around(&mut self, method: &'static str, action: Action, passes: Passes) -> &mut Self {
        self.on(method, action, passes).at(At::Exit, method, Action::Leave, NOTHING)
    }

    fn mutes(&mut self, method: &'static str) -> &mut Self {
        self.on(method, Action::Mute, NOTHING).at(At::Exit, method, Action::Unmute, NOTHING)
    }

    fn mutes_periodic(&mut self) -> &mut Self {
        self.mutes("scheduleAtFixedRate(").mutes("scheduleWithFixedDelay(")
    }
}

/// Without `all`, only what it takes to end a call that has suspended.
pub fn rows(all: bool) -> Vec<Row> {
    let mut catalog = Catalog { rows: Vec::new(), kind: Kind::Pooled, class: "" };
    resumptions(&mut catalog);
    if all {
        [pools, fork_join, futures, threads, netty, reactor, coroutines, servers]
            .iter()
            .for_each(|add| add(&mut catalog));
    }
    catalog.rows
}

/// A worker's loop is already running when we attach, so only what it calls can be woven.
fn pools(catalog: &mut Catalog) {
    use {Action::*, Kind::Pooled};
    let first = job_in(Parameter(0), This);
    for (class, execute) in [
        ("java.util.concurrent.ThreadPoolExecutor", "execute("),
        ("org.apache.tomcat.util.threads.ThreadPoolExecutor", "executeInternal("),
    ] {
        (catalog.of(Pooled, class).submits(execute, Submit, first))
            .on("reject(", Withdraw, first)
            .after("remove(", CancelIfTrue, first)
            .after("drainQueue(", CancelAll, job_in(This, This))
            .on("getTask(", Idle, NOTHING)
            .on("processWorkerExit(", Idle, NOTHING);
    }
    // An override need not call its superclass's.
    let before = "beforeExecute(Ljava/lang/Thread;Ljava/lang/Runnable;)";
    catalog.of(Pooled, "+ThreadPoolExecutor").on(before, Work, job_in(Parameter(1), This));
    (catalog.of(Pooled, "java.util.concurrent.ThreadPoolExecutor$DiscardOldestPolicy")).on(
        "rejectedExecution(",
        CancelOldest,
        job_in(Parameter(1), Parameter(1)),
    );
    (catalog.of(Pooled, "org.apache.tomcat.util.threads.TaskQueue"))
        .submits("force(", Submit, job(Parameter(0)))
        .after("force(", WithdrawUnlessTrue, job(Parameter(0)));
    (catalog.of(Pooled, "java.util.concurrent.ScheduledThreadPoolExecutor"))
        .submits("delayedExecute(", Submit, first)
        .mutes_periodic();
    catalog.of(Pooled, "java.util.concurrent.FutureTask").after("cancel(", CancelIfTrue, job(This));
}

fn fork_join(catalog: &mut Catalog) {
    use {Action::*, Kind::Forked};
    (catalog.of(Forked, "java.util.concurrent.ForkJoinPool$WorkQueue"))
        .submits("push(", Fork, job_with(Parameter(0), Parameter(1)))
        .submits("lockedPush(", Submit, job(Parameter(0)));
    // On later JDKs every thread that awaits a condition is in this class, so it is left alone.
    if jdk_version() < 9 {
        (catalog.of(Forked, "java.util.concurrent.ForkJoinPool")).submits(
            "externalPush(",
            Submit,
            job(Parameter(0)),
        );
    }
    (catalog.of(Forked, "java.util.concurrent.DelayScheduler$ScheduledForkJoinTask")).after(
        "<init>(",
        Delay,
        job(This),
    );
    (catalog.of(Forked, "java.util.concurrent.ForkJoinTask"))
        .around("doExec(", RunOrHelp, job(This))
        .after("tryUnfork(", CancelIfTrue, job(This))
        .after("cancel(", CancelIfTrue, job(This))
        .after("trySetCancelled(", Forget, job(This));
}

fn futures(catalog: &mut Catalog) {
    use {Action::*, Kind::Stage};
    let made = "java.util.concurrent.CompletableFuture$UniCompletion";
    catalog.of(Stage, made).after("<init>(", Bind, job(This));
    // A stage that composes with an unfinished future never looks spent, though it has run.
    catalog.after("claim(", CancelIfTrue, job(This));
    (catalog.of(Stage, "java.util.concurrent.CompletableFuture$Completion"))
        .after("run(", Forget, job(This))
        .after("exec(", Forget, job(This));
    // Their other kinds run none of the application's code.
    for class in [
        "java.util.concurrent.CompletableFuture$Uni*",
        "java.util.concurrent.CompletableFuture$Bi*",
        "java.util.concurrent.CompletableFuture$Or*",
    ] {
        (catalog.of(Stage, class).on("tryFire(", CallBack, job(This))).at(
            At::Exit,
            "tryFire(",
            LeaveStage,
            job(This),
        );
    }
}

/// A virtual thread always starts in a container. The JVM itself tells of the others, and of when
/// each begins and ends.
fn threads(catalog: &mut Catalog) {
    for class in ["jdk.internal.vm.ThreadContainer*", "jdk.internal.misc.ThreadFlock$*"] {
        let thread = [None, None, Some(Parameter(0))];
        catalog.of(Kind::Thread, class).on("onStart(Ljava/lang/Thread;)", Action::Start, thread);
    }
}

/// A thread that one of these starts serves more than the task that happened to need it first.
pub const STARTERS_OF_SERVICES: [&str; 15] = [
    ".<clinit>",
    "ThreadPoolExecutor.addWorker",
    "ForkJoinPool.createWorker",
    "ForkJoinPool.startDelayScheduler",
    "java.util.Timer.<init>",
    "jdk.internal.net.http.HttpClientImpl.start",
    "jdk.internal.ref.CleanerImpl.start",
    "sun.net.www.http.KeepAliveCache",
    "sun.nio.ch.AsynchronousChannelGroupImpl",
    "GlobalEventExecutor.startThread",
    "HashedWheelTimer.start",
    "CoroutineScheduler.createNewWorker",
    "kotlinx.coroutines.DefaultExecutor",
    "QueuedThreadPool.startThread",
    "EnhancedQueueExecutor.doStartThread",
];

/// A leading star also finds the copies that libraries such as gRPC carry.
fn netty(catalog: &mut Catalog) {
    use {Action::*, Kind::*};
    let (first, timer) = (job(Parameter(0)), "schedule(L*/ScheduledFutureTask;)");
    (catalog.of(NettyJob, "*io.netty.util.concurrent.SingleThreadEventExecutor"))
        .submits("addTask(", Submit, first)
        .after("removeTask(", CancelIfTrue, first)
        .mutes("doStartThread(");
    (catalog.of(NettyJob, "*io.netty.util.concurrent.GlobalEventExecutor"))
        .submits("addTask(", Submit, first);
    (catalog.of(NettyJob, "*io.netty.util.concurrent.AbstractEventExecutor"))
        .around("runTask(", Run, first);
    // A timer passes through the queue before it is due.
    (catalog.of(NettyTimer, "*io.netty.util.concurrent.AbstractScheduledEventExecutor"))
        .submits(timer, Submit, first)
        .mutes(timer)
        .mutes_periodic();
    (catalog.of(NettyTimer, "*io.netty.util.concurrent.PromiseTask")).around(
        "runTask(",
        Run,
        job(This),
    );
    (catalog.of(NettyTimer, "*io.netty.util.concurrent.ScheduledFutureTask")).after(
        "cancel(",
        CancelIfTrue,
        job(This),
    );
}

fn reactor(catalog: &mut Catalog) {
    use {Action::Reactor as On, Kind::*, Reactor::*};
    const ALL: &str = "reactor.core.publisher.*";
    for class in ["reactor.core.publisher.Mono", "reactor.core.publisher.Flux"] {
        catalog.of(Publisher, class).after("<init>(", On(Assemble), job(This));
    }
    let subscriber = job_with(This, Parameter(0));
    (catalog.of(Publisher, ALL))
        .around("subscribe(Lreactor/core/CoreSubscriber;)", On(Subscribe), subscriber)
        .around("subscribeOrReturn(", On(Subscribe), subscriber)
        .around("call()Ljava/lang/Object;", On(Subscribe), job(This))
        .around("block(", On(Subscribe), job(This));
    (catalog.of(Subscriber, ALL).after("<init>(", On(NewSubscriber), job(This)))
        .around("onNext(Ljava/lang/Object;)", On(Signal), job(This))
        .around("tryOnNext(Ljava/lang/Object;)", On(Signal), job(This))
        .around("onError(Ljava/lang/Throwable;)", On(Terminate), job(This))
        .around("onComplete()", On(Terminate), job(This))
        .around("onSubscribe(", On(Demand), job(This))
        .around("request(J)", On(Demand), job(This))
        .around("poll()Ljava/lang/Object;", On(Demand), job(This))
        .around("cancel()", On(Cancel), job(This))
        .around("dispose()", On(Cancel), job(This));
}

fn resumptions(catalog: &mut Catalog) {
    use {Action::Kotlin as On, Kotlin::*};
    let (resume, result) = ("resumeWith(", job_with(Callee, Top));
    (catalog.of(Kind::Coroutine, "kotlin.coroutines.jvm.internal.BaseContinuationImpl"))
        .around(resume, On(Enter), NOTHING)
        .at(At::Call("invokeSuspend"), resume, On(Resume), result)
        .at(At::Call("resumeWith"), resume, On(Complete), result);
}

fn coroutines(catalog: &mut Catalog) {
    use Kind::Coroutine;
    let made = "<init>(Lkotlin/coroutines/Continuation;Lkotlin/coroutines/CoroutineContext;)";
    (catalog.of(Coroutine, "kotlin.coroutines.jvm.internal.ContinuationImpl")).after(
        made,
        Action::Kotlin(Kotlin::NewContinuation),
        [None, None, Some(Parameter(0))],
    );
    (catalog.of(Coroutine, "kotlinx.coroutines.AbstractCoroutine")).on(
        "onCompletionInternal(",
        Action::Forget,
        job(This),
    );
    // A coroutine brings its own context, not that of whoever wakes it.
    (catalog.of(Coroutine, "kotlinx.coroutines.ExecutorCoroutineDispatcherImpl"))
        .mutes("dispatch(")
        .mutes("scheduleBlock(");
}

/// A connection outlives a request. The last job of one may go on to read the next, and its upkeep
/// belongs to none.
fn servers(catalog: &mut Catalog) {
    use {Action::Isolate, Kind::Pooled};
    (catalog.of(Pooled, "org.apache.coyote.http11.Http11Processor"))
        .around("service(", Isolate, NOTHING);
    (catalog.of(Pooled, "reactor.netty.http.server.HttpTrafficHandler"))
        .around("channelRead(", Isolate, NOTHING)
        .around("run()", Isolate, NOTHING);
    catalog.of(Pooled, "*io.netty.handler.timeout.IdleStateHandler").mutes("schedule(");
    (catalog.of(Pooled, "*io.netty.resolver.dns.Cache$Entries"))
        .mutes("scheduleCacheExpirationIfNeeded(");
    catalog.of(Pooled, "okhttp3.internal.concurrent.TaskRunner$RealBackend").mutes("execute(");
}
