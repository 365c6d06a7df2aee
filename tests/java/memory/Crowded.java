package memory;

import work.Driver;

/** Each round replaces a heap of N small objects: lists of ten, in an array. */
public final class Crowded {
    static Cell[] lists;

    static final class Cell {
        final Cell next;

        Cell(Cell next) {
            this.next = next;
        }
    }

    private Crowded() {}

    static long fill(int cells) {
        lists = new Cell[cells / 10];
        for (int i = 0; i < cells; i++) {
            lists[i / 10] = new Cell(lists[i / 10]);
        }
        return lists.length;
    }

    public static void main(String[] args) throws Exception {
        int cells = Integer.parseInt(args[0]);
        Driver.serve(Crowded.class, () -> fill(cells));
    }
}
