package safety;

import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.EventSet;
import java.util.Scanner;
import java.util.concurrent.atomic.AtomicInteger;

/** {@code Breakpoint21 PID CLASS METHOD} breaks at that method, and for each line of input prints how often it has. */
public final class Breakpoint21 {
    private Breakpoint21() {}

    public static void main(String[] args) throws Exception {
        VirtualMachine target = Debugger21.attach(args[0]);
        var start = target.classesByName(args[1]).get(0).methodsByName(args[2]).get(0).location();
        target.eventRequestManager().createBreakpointRequest(start).enable();
        AtomicInteger hits = new AtomicInteger();
        Thread.ofPlatform().daemon().start(() -> {
            try {
                for (EventSet events; (events = target.eventQueue().remove()) != null; events.resume()) {
                    hits.addAndGet((int) events.stream().filter(BreakpointEvent.class::isInstance).count());
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        System.out.println("ready ");
        for (Scanner in = new Scanner(System.in, "UTF-8"); in.hasNextLine(); in.nextLine()) {
            System.out.println("hits " + hits);
        }
    }
}
