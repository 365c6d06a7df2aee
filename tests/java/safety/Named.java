package safety;

import work.Driver;

/** A round prints the name that reflection gives a parameter: {@code quantity} with {@code javac -parameters}. */
public final class Named {
    private Named() {}

    static long order(long quantity) {
        return quantity;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Named.class, () -> {
            System.out.println("name " + Named.class.getDeclaredMethod("order", long.class).getParameters()[0].getName());
            return order(1);
        });
    }
}
