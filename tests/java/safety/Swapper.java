package safety;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.util.Scanner;

/**
 * A Java agent and its own target, which hot-swaps a class as a debugger does. For each line of input
 * it prints what that class answers. "swap N" first swaps in version N, and "spoil N" offers one
 * that the JVM refuses.
 */
public final class Swapper {
    private static Instrumentation instrumentation;

    static class Parent {
        int one() {
            return 1;
        }
    }

    static final class Patched extends Parent {
        static final int KEPT = 0;

        String answer(int times) {
            return "version 1 " + times * one();
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    private static void swap(String version, boolean isSpoiled) throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = Swapper.class.getResourceAsStream("Swapper$Patched.class")) {
            for (int next; (next = in.read()) >= 0; ) file.write(next);
        }
        String text = file.toString("ISO-8859-1").replace("version 1", "version " + version);
        byte[] bytes = (isSpoiled ? text.replace("KEPT", "GONE") : text).getBytes("ISO-8859-1");
        try {
            instrumentation.redefineClasses(new ClassDefinition(Patched.class, bytes));
        } catch (UnsupportedOperationException refused) {
            if (!isSpoiled) throw refused;
        }
    }

    public static void main(String[] args) throws Exception {
        Patched patched = new Patched();
        System.out.println("ready ");
        for (Scanner in = new Scanner(System.in, "UTF-8"); in.hasNextLine(); ) {
            String[] words = in.nextLine().split(" ");
            if (words.length == 2) swap(words[1], words[0].equals("spoil"));
            System.out.println(patched.answer(1));
        }
    }
}
