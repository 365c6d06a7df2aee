package demo;

/** A morning at a bakery, with so many customers: something small to trace. */
public final class Bakery {
    private static final String[] MENU = {"baguette", "croissant", "rye", "croissant"};

    private final Oven oven = new Oven();
    private final Till till = new Till();

    private Bakery() {}

    public static void main(String[] args) throws InterruptedException {
        Bakery bakery = new Bakery();
        for (int customer = 0; customer < Integer.parseInt(args[0]); customer++) {
            bakery.serve(MENU[customer % MENU.length]);
        }
        System.out.println("The bakery took " + bakery.till.cents + " cents.");
    }

    private void serve(String item) throws InterruptedException {
        Dough dough = new Dough();
        dough.knead();
        if (item.equals("croissant")) {
            dough.laminate();
        }
        oven.bake(dough);
        till.charge(item);
    }

    static final class Dough {
        long texture = 1;

        void knead() {
            for (int turn = 0; turn < 12; turn++) {
                fold();
            }
        }

        void laminate() {
            for (int layer = 0; layer < 27; layer++) {
                fold();
            }
        }

        void fold() {
            for (int press = 0; press < 20_000; press++) {
                texture = texture * 31 + press;
            }
        }
    }

    static final class Oven {
        int loaves;

        void bake(Dough dough) throws InterruptedException {
            if (loaves++ % 50 == 0) {
                reheat();
            }
            Thread.sleep(1);
            dough.texture = 0;
        }

        void reheat() throws InterruptedException {
            Thread.sleep(40);
        }
    }

    static final class Till {
        int cents;

        void charge(String item) {
            cents += price(item);
        }

        int price(String item) {
            return 40 * item.length();
        }
    }
}
