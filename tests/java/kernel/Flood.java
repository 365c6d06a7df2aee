package kernel;

import java.io.FileOutputStream;
import java.io.IOException;
import work.Driver;

/** One round is N writes of one byte to a file, and nothing else. Arguments: N, the file. */
public final class Flood {
    private Flood() {}

    static long pour(FileOutputStream out, int writes) throws IOException {
        for (int i = 0; i < writes; i++) out.write(0);
        return writes;
    }

    public static void main(String[] args) throws Exception {
        int writes = Integer.parseInt(args[0]);
        try (FileOutputStream out = new FileOutputStream(args[1])) {
            Driver.serve(Flood.class, () -> pour(out, writes));
        }
    }
}
