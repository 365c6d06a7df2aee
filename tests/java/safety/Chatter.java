package safety;

import work.Driver;

/** A round passes 4,000 characters to {@code say} 5,000 times: more than the buffers to the host hold. */
public final class Chatter {
    private Chatter() {}

    static int say(String text) {
        return text.length();
    }

    public static void main(String[] args) throws Exception {
        String text = new String(new char[4000]).replace('\0', 'x');
        Driver.serve(Chatter.class, () -> {
            long sum = 0;
            for (int i = 0; i < 5000; i++) sum += say(text);
            return sum;
        });
    }
}
