package roles;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import work.Driver;

/**
 * Handlers of every kind, each called a number of times of its own, always with the text "x". A round also calls the
 * referenced methods directly, and as another interface. With an argument, the first round makes the handlers.
 */
public final class Lambdas {
    interface Handler {
        void handle(String text);
    }

    interface Sink<T> {
        void take(T item);
    }

    interface Meter {
        int measure(Shape shape, long scale);
    }

    static class Plain implements Handler {
        @Override
        public void handle(String text) {
            work++;
        }
    }

    static class Shape {
        Shape() {}

        Shape(String name) {
            work++;
        }

        void draw(String text) {
            work++;
        }

        int area(long scale) {
            return 1;
        }
    }

    static final class Circle extends Shape {
        @Override
        void draw(String text) {
            super.draw(text);
        }
    }

    static final class Drain implements Sink<String> {
        @Override
        public void take(String item) {
            work++;
        }
    }

    static long work;
    private static final List<Handler> HANDLERS = new ArrayList<>();
    private static final List<String> KEPT = new ArrayList<>();

    static void log(String text) {
        work++;
    }

    static void fail(String text) {
        throw new IllegalStateException(text);
    }

    private void add(int times, Handler handler) {
        for (int time = 0; time < times; time++) HANDLERS.add(handler);
    }

    private void make(long captured, Sink<String> sink) {
        Consumer<String> consumer = text -> work++;
        add(1, new Plain());
        add(2, text -> log(text));
        add(4, text -> work += captured + sink.hashCode() * 0);
        add(8, text -> add(0, null));
        add(16, Lambdas::log);
        add(32, new Shape()::draw);
        add(64, ((Shape) new Circle())::draw);
        add(128, Shape::new);
        add(256, sink::take);
        add(512, consumer::accept);
        add(1024, ((Handler) new Plain())::handle);
        add(2048, (Handler & Serializable) text -> work++);
        add(4096, Lambdas::fail);
        add(3, KEPT::add);
        other = consumer;
    }

    private Consumer<String> other;

    private long round() {
        if (HANDLERS.isEmpty()) make(1, new Drain());
        work = 0;
        for (Handler handler : HANDLERS) {
            try {
                handler.handle("x");
            } catch (IllegalStateException expected) {
                work++;
            }
        }
        log("direct");
        new Circle().draw("direct");
        new Shape("direct").draw("direct");
        ((Sink<String>) new Drain()).take("direct");
        other.accept("direct");
        ((Consumer<String>) Lambdas::log).accept("direct");
        Meter meter = Shape::area;
        return work + meter.measure(new Circle(), 7) + new Shape().area(8);
    }

    public static void main(String[] args) throws Exception {
        Lambdas lambdas = new Lambdas();
        // Enough for the JIT to inline the references.
        for (int round = 0; args.length == 0 && round < 20; round++) lambdas.round();
        Driver.serve(Lambdas.class, lambdas::round);
    }
}
