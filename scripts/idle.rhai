//! Module: which threads are idle, and which frames are plumbing, for wordcloud and flame.
//!
//! To change the lists, save `jscript show idle` as idle.rhai in a folder on JSCRIPT_PATH.

// A thread whose innermost frame is one of these is idle, whatever its state says.
const WAITING_FOR_WORK = #{
    "java.lang.Object.wait": true,
    "java.lang.Object.wait0": true,
    "java.lang.Object.waitImpl": true,
    "jrockit.vm.Threads.waitForNotifySignal": true,
    // Acceptors.
    "sun.nio.ch.Net.accept": true,
    "sun.nio.ch.ServerSocketChannelImpl.accept0": true,
    "sun.nio.ch.UnixDomainSockets.accept0": true,
    "java.net.PlainSocketImpl.socketAccept": true,
    "java.net.PlainSocketImpl.accept0": true,
    "java.net.DualStackPlainSocketImpl.accept0": true,
    "java.net.DualStackPlainSocketImpl.waitForNewConnection": true,
    "java.net.TwoStacksPlainSocketImpl.socketAccept": true,
    // Selectors.
    "sun.nio.ch.EPoll.wait": true,
    "sun.nio.ch.EPoll.epollWait": true,
    "sun.nio.ch.EPollArrayWrapper.epollWait": true,
    "sun.nio.ch.KQueue.poll": true,
    "sun.nio.ch.KQueue.keventPoll": true,
    "sun.nio.ch.KQueueArrayWrapper.kevent0": true,
    "sun.nio.ch.PollArrayWrapper.poll0": true,
    "sun.nio.ch.DevPollArrayWrapper.poll0": true,
    "sun.nio.ch.WEPoll.wait": true,
    "sun.nio.ch.WindowsSelectorImpl$SubSelector.poll0": true,
    "sun.nio.ch.Iocp.getQueuedCompletionStatus": true,
    "io.netty.channel.epoll.Native.epollWait": true,
    "io.netty.channel.epoll.Native.epollWait0": true,
    "io.netty.channel.kqueue.Native.keventWait": true,
    // The JDK's own helpers.
    "java.lang.ref.Reference.waitForReferencePendingList": true,
    "java.lang.VirtualThread.takeVirtualThreadListToUnblock": true,
    "java.lang.ProcessHandleImpl.waitForProcessExit0": true,
    "java.lang.UNIXProcess.waitForProcessExit": true,
    "sun.nio.fs.LinuxWatchService.poll": true,
};

// A thread that is parked or asleep under more frames than this is in the middle of some work: it
// may be waiting for a connection or a reply.
const DEEPEST_IDLE = 30;

// Left out where a stack starts with them.
const PLUMBING = #{
    "java.lang.Thread.run": true,
    "java.lang.Thread.runWith": true,
    "java.util.concurrent.ThreadPoolExecutor$Worker.run": true,
    "java.util.concurrent.ThreadPoolExecutor.runWorker": true,
    "java.util.concurrent.FutureTask.run": true,
    "java.util.concurrent.FutureTask.runAndReset": true,
    "java.util.concurrent.Executors$RunnableAdapter.call": true,
    "java.util.concurrent.ScheduledThreadPoolExecutor$ScheduledFutureTask.run": true,
    "java.util.concurrent.ForkJoinWorkerThread.run": true,
    "java.util.concurrent.ForkJoinPool.runWorker": true,
    "java.util.concurrent.ForkJoinPool.scan": true,
    "java.util.concurrent.ForkJoinPool$WorkQueue.topLevelExec": true,
    "java.util.concurrent.ForkJoinTask.doExec": true,
    "java.util.concurrent.ForkJoinTask$InterruptibleTask.exec": true,
    "java.util.concurrent.ForkJoinTask$RunnableExecuteAction.exec": true,
    "java.util.concurrent.ForkJoinTask$RunnableExecuteAction.compute": true,
    "java.util.concurrent.ThreadPerTaskExecutor$TaskRunner.run": true,
    "java.util.concurrent.ThreadPerTaskExecutor$ThreadBoundFuture.run": true,
    "java.lang.VirtualThread.runContinuation": true,
    "java.lang.VirtualThread.run": true,
    "java.lang.VirtualThread$VThreadContinuation$1.run": true,
    "jdk.internal.vm.Continuation.run": true,
    "jdk.internal.vm.Continuation.enterSpecial": true,
    "jdk.internal.vm.Continuation.enter": true,
    "jdk.internal.vm.Continuation.enter0": true,
    "jdk.internal.misc.InnocuousThread.run": true,
    "org.apache.tomcat.util.threads.TaskThread$WrappingRunnable.run": true,
    "org.apache.tomcat.util.threads.ThreadPoolExecutor$Worker.run": true,
    "org.apache.tomcat.util.threads.ThreadPoolExecutor.runWorker": true,
    "io.netty.util.concurrent.FastThreadLocalRunnable.run": true,
};

// A thread that wants a lock is never idle.
fn is_idle(state, lock, innermost, depth) {
    if state == "BLOCKED" { return false; }
    if innermost in WAITING_FOR_WORK { return true; }
    (state == "WAITING" || state == "TIMED_WAITING")
        && depth <= DEEPEST_IDLE
        && !(lock != () && (lock.contains(".locks.Reentrant") || lock.contains(".locks.Stamped")))
}

// How many of the outermost frames are plumbing. The innermost never is.
fn plumbing(frames) {
    for (frame, index) in frames {
        if frame !in PLUMBING && !frame.contains("$$Lambda.") { return index; }
    }
    frames.len - 1
}

fn report(samples, idle, plumbing) {
    `${samples} stacks sampled. Left out: ${idle} of idle threads, and ${plumbing} frames of plumbing.`
}
