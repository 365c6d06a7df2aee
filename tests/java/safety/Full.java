package safety;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/** Each empty line of input fills the heap to the last bytes and prints "full", or lets go and prints "free". */
public final class Full {
    private static Object[] chain;

    private Full() {}

    static void fill() {
        for (int size = 1 << 16; size > 0; ) {
            try {
                Object[] link = new Object[size];
                link[0] = chain;
                chain = link;
            } catch (OutOfMemoryError full) {
                size /= 16;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        // These streams allocate nothing.
        FileInputStream in = new FileInputStream(FileDescriptor.in);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] full = "full\n".getBytes(), free = "free\n".getBytes();
        out.write("ready \n".getBytes());
        while (in.read() >= 0) {
            if (chain == null) fill();
            else chain = null;
            out.write(chain == null ? free : full);
        }
        chain = null;
    }
}
