package throwing;

import java.io.IOException;

/** Code that the tests leave untraced. */
class Library {
    interface Job {
        void run() throws Exception;
    }

    Library(boolean fails, Runnable meanwhile) {
        meanwhile.run();
        if (fails) raise();
    }

    static void swallow(Job job) {
        try {
            job.run();
        } catch (Exception expected) {
            Shared.steps++;
        }
    }

    static void raise() {
        throw Shared.ONE;
    }

    static void fail() throws IOException {
        throw new IOException();
    }

    static int zero() {
        return 0;
    }
}
