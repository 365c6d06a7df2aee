package throwing;

import work.Driver;

/** What newer compilers add: a handler for what a record pattern's accessor throws. */
public final class Patterns21 {
    record Broken(int value) {
        @Override
        public int value() {
            throw new UnsupportedOperationException();
        }
    }

    static int match(Object object) {
        return object instanceof Broken(int value) ? value : 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Patterns21.class, () -> {
            Library.swallow(() -> match(new Broken(1)));
            return 0;
        });
    }
}
