package safety;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.request.MethodEntryRequest;

/** Watches the JVM with this process id for method entries, which keeps all its threads in the interpreter. */
public final class Debugger21 {
    private Debugger21() {}

    static VirtualMachine attach(String pid) throws Exception {
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(it -> it.name().equals("com.sun.jdi.ProcessAttach"))
                .findFirst()
                .orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("pid").setValue(pid);
        return connector.attach(arguments);
    }

    public static void main(String[] args) throws Exception {
        MethodEntryRequest request = attach(args[0]).eventRequestManager().createMethodEntryRequest();
        request.addClassFilter("no.such.Class");
        request.enable();
        System.out.println("watching");
        System.in.read();
    }
}
