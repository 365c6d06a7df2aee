package safety;

import work.Driver;

/** A round prints a parameter as reflection sees it. It has its name with {@code javac -parameters}. */
public final class Named {
    private Named() {}

    static long order(final long quantity) {
        return quantity;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Named.class, () -> {
            System.out.println("name " + Named.class.getDeclaredMethod("order", long.class).getParameters()[0]);
            return order(1);
        });
    }
}
