package values;

import java.util.*;

/** Adds the collections of later JDKs to {@link Views}. */
public final class Views21 {
    private Views21() {}

    public static void main(String[] args) throws Exception {
        List<Integer> list = List.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);
        LinkedHashMap<Integer, Integer> map = new LinkedHashMap<>();
        list.forEach(key -> map.put(key, -key));
        List.of(Map.of(1, 2), Map.of(1, 2, 3, 4, 5, 6), map.reversed()).forEach(Views::addViews);
        Views.COLLECTIONS.addAll(List.of(list.subList(2, 6), list.reversed(), list.subList(1, 12).reversed(),
                new ArrayList<>(list).reversed(), new LinkedList<>(list).reversed(), Set.of(1, 2, 3)));
        Views.main(args);
    }
}
