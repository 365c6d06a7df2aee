package explore;

import work.Driver;

/** A round passes markup to a method, on a thread that is named with markup. */
public final class Markup {
    static final String TEXT = "</script><!--<img src=x onerror=alert(1)>&amp;";

    private Markup() {}

    static int echo(String text) {
        return text.length();
    }

    static long round() throws InterruptedException {
        Thread thread = new Thread(() -> echo(TEXT), TEXT);
        thread.start();
        thread.join();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Markup.class, Markup::round);
    }
}
