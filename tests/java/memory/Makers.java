package memory;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.function.Supplier;
import work.Driver;

/** Makes a {@code Part} in every way there is. Each method's name says how. */
public final class Makers {
    static volatile Object sink;

    static class Part implements Cloneable, Serializable {
        private static final long serialVersionUID = 1;
        final int number;

        Part() {
            this(7);
        }

        Part(int number) {
            if (number < 0) {
                throw new IllegalArgumentException();
            }
            this.number = number;
        }

        /** Makes another before it is made itself, and may then fail. */
        Part(String number) throws ReflectiveOperationException {
            this(parse(number));
        }

        static int parse(String number) throws ReflectiveOperationException {
            sink = Part.class.getDeclaredConstructor().newInstance();
            return Integer.parseInt(number);
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    static final class Spare extends Part {
        private static final long serialVersionUID = 1;
        final Part inner = new Part(8);
    }

    private Makers() {}

    static void plainly() {
        sink = new Part(1);
        sink = new Part();
        sink = new Spare();
    }

    /** The failure comes last, so that what it leaves behind would go to the next method's objects. */
    static void indirectly() throws ReflectiveOperationException {
        sink = new Part("7");
        try {
            sink = new Part("seven");
        } catch (NumberFormatException expected) {
            sink = null;
        }
    }

    /** Often enough for older JDKs to switch to a generated accessor. */
    static void byReflection() throws ReflectiveOperationException {
        for (int i = 0; i < 40; i++) {
            sink = Part.class.getDeclaredConstructor().newInstance();
        }
    }

    static void byReference() {
        Supplier<Part> supplier = Part::new;
        for (int i = 0; i < 5; i++) {
            sink = supplier.get();
        }
    }

    static void unseen() throws IOException, ClassNotFoundException, CloneNotSupportedException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(((Part) sink).copy());
        }
        sink = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        try {
            sink = new Part(-1);
        } catch (IllegalArgumentException expected) {
            sink = null;
        }
    }

    static void collections() {
        sink = new HashMap<String, String>();
        sink = new ArrayList<String>();
        sink = new Part[2][3];
    }

    static long round() {
        try {
            plainly();
            indirectly();
            byReflection();
            byReference();
            unseen();
            collections();
            return 0;
        } catch (ReflectiveOperationException | IOException | CloneNotSupportedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Makers.class, Makers::round);
    }
}
