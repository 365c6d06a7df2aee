package roles;

import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import work.Driver;

/** Annotations that are had indirectly. Nothing reflects on them, so their classes are never loaded. */
public final class Annotated {
    @Retention(RetentionPolicy.RUNTIME)
    @Repeatable(Routes.class)
    @interface Route {}

    @Retention(RetentionPolicy.RUNTIME)
    @interface Routes {
        Route[] value();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Route
    @interface Get {}

    @Retention(RetentionPolicy.RUNTIME)
    @Get
    @interface GetJson {}

    @Retention(RetentionPolicy.RUNTIME)
    @Inherited
    @interface Audited {}

    interface Api<T> {
        @Get
        int promised(T item);
    }

    static final class Pages implements Api<String> {
        @Route
        int direct() {
            return 1;
        }

        @Get
        int once() {
            return 1;
        }

        @GetJson
        int twice() {
            return 1;
        }

        @Route
        @Route
        int repeated() {
            return 1;
        }

        @Override
        public int promised(String item) {
            return 1;
        }

        int plain() {
            return 1;
        }
    }

    @Audited
    @Route
    abstract static class Parent {}

    static class Child extends Parent {}

    static final class Grandchild extends Child {
        int save() {
            return 1;
        }
    }

    @Get
    static final class Controller {}

    interface Start {}

    static long round() {
        Pages pages = new Pages();
        Api<String> api = pages, lambda = item -> 1;
        new Controller();
        return pages.direct() + pages.once() + pages.twice() + pages.repeated() + pages.plain()
                + api.promised("") + lambda.promised("") + new Grandchild().save();
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) round();
        Driver.serve(Start.class, Annotated::round);
    }
}
