package safety;

import java.util.function.IntSupplier;
import work.Driver;

/**
 * Round 1 loads {@code Guests.Child} and its parent without linking them. Round 2 calls them once.
 * Later rounds call {@code Guests.Isolated}.
 */
public final class Late {
    private static int rounds;

    private Late() {}

    static long round() throws Exception {
        String name = ++rounds <= 2 ? "safety.Guests$Child" : "safety.Guests$Isolated";
        Class<?> guest = Class.forName(name, false, Late.class.getClassLoader());
        return rounds == 1 ? 1 : ((IntSupplier) guest.getConstructor().newInstance()).getAsInt();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Late.class, Late::round);
    }
}
