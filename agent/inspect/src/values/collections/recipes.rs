//! How each of the JDK's collections keeps its contents.

/// The strings are names of fields.
#[derive(Clone, Copy)]
pub enum Recipe {
    Empty,
    /// An array, and the number of its cells in use unless that is all.
    Array(&'static str, Option<&'static str>),
    /// An array with gaps, of elements or of keys each followed by its value.
    Sparse(&'static str, Option<&'static str>, bool),
    /// A circular array between `head` and `tail`.
    Deque,
    /// A circular array of `count` elements from `takeIndex`.
    Ring,
    /// Elements, or else a key and a value, in fields of their own.
    Fields(&'static [&'static str], bool),
    /// `element`, `n` times.
    Copies,
    /// Nodes from `first`, and their number.
    Linked(&'static str),
    /// Nodes from `head`, of which those without an item are spent.
    Queue,
    Hashed(Hashing),
    /// A `HashMap` whose entries are also linked from `head`.
    Ordered,
    Tree,
    /// The part of a `TreeMap` between `lo` and `hi`.
    Range,
    SkipList,
    EnumSet,
    EnumMap,
    /// Shows another collection, which is in one of these fields, depending on the JDK.
    View(&'static [&'static str], Part),
    /// `size` elements of another list, from `offset`.
    Slice,
    /// Shows another collection backwards.
    Reversed(&'static str),
    /// One that only its own code can read.
    Opaque,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hashing {
    HashMap,
    Hashtable,
    Concurrent,
    Weak,
}

/// What a view shows of a map.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    Keys,
    Values,
    Entries,
}

pub fn recipe(class: &str) -> Option<Recipe> {
    let class = class.strip_prefix("java.util.")?;
    Some(match class.strip_prefix("concurrent.").unwrap_or(class) {
        "ArrayList" => Recipe::Array("elementData", Some("size")),
        "Vector" => Recipe::Array("elementData", Some("elementCount")),
        "PriorityQueue"
        | "PriorityBlockingQueue"
        | "ScheduledThreadPoolExecutor$DelayedWorkQueue" => Recipe::Array("queue", Some("size")),
        "Arrays$ArrayList" => Recipe::Array("a", None),
        "CopyOnWriteArrayList" => Recipe::Array("array", None),
        "ImmutableCollections$ListN" => Recipe::Array("elements", None),
        "ImmutableCollections$SetN" => Recipe::Sparse("elements", Some("size"), false),
        "ImmutableCollections$MapN" | "IdentityHashMap" => {
            Recipe::Sparse("table", Some("size"), true)
        }
        "ArrayDeque" => Recipe::Deque,
        "ArrayBlockingQueue" => Recipe::Ring,
        "ImmutableCollections$List12" | "ImmutableCollections$Set12" => {
            Recipe::Fields(&["e0", "e1"], false)
        }
        "Collections$SingletonList" | "Collections$SingletonSet" => {
            Recipe::Fields(&["element"], false)
        }
        "ImmutableCollections$Map1" => Recipe::Fields(&["k0", "v0"], true),
        "Collections$SingletonMap" => Recipe::Fields(&["k", "v"], true),
        "Collections$CopiesList" => Recipe::Copies,
        "Collections$EmptyList"
        | "Collections$EmptySet"
        | "Collections$EmptyMap"
        | "SynchronousQueue" => Recipe::Empty,
        "LinkedList" => Recipe::Linked("size"),
        "LinkedBlockingDeque" => Recipe::Linked("count"),
        "LinkedBlockingQueue" | "ConcurrentLinkedQueue" => Recipe::Queue,
        "HashMap" => Recipe::Hashed(Hashing::HashMap),
        "Hashtable" => Recipe::Hashed(Hashing::Hashtable),
        "ConcurrentHashMap" => Recipe::Hashed(Hashing::Concurrent),
        "WeakHashMap" => Recipe::Hashed(Hashing::Weak),
        "LinkedHashMap" => Recipe::Ordered,
        "TreeMap" => Recipe::Tree,
        "TreeMap$AscendingSubMap" => Recipe::Range,
        "ConcurrentSkipListMap" => Recipe::SkipList,
        "RegularEnumSet" | "JumboEnumSet" => Recipe::EnumSet,
        "EnumMap" => Recipe::EnumMap,
        "ArrayList$SubList"
        | "AbstractList$SubList"
        | "SubList"
        | "ImmutableCollections$SubList"
        | "CopyOnWriteArrayList$COWSubList" => Recipe::Slice,
        "ReverseOrderListView" | "LinkedHashMap$ReversedLinkedHashMapView" => {
            Recipe::Reversed("base")
        }
        "LinkedList$ReverseOrderLinkedListView" => Recipe::Reversed("list"),
        "HashSet" => Recipe::View(&["map"], Part::Keys),
        "TreeSet" | "ConcurrentSkipListSet" | "Collections$SetFromMap" => {
            Recipe::View(&["m"], Part::Keys)
        }
        "Collections$UnmodifiableCollection"
        | "Collections$SynchronizedCollection"
        | "Collections$CheckedCollection" => Recipe::View(&["c"], Part::All),
        "Collections$UnmodifiableMap"
        | "Collections$SynchronizedMap"
        | "Collections$CheckedMap" => Recipe::View(&["m"], Part::All),
        "Collections$AsLIFOQueue" | "DelayQueue" => Recipe::View(&["q"], Part::All),
        "CopyOnWriteArraySet" => Recipe::View(&["al"], Part::All),
        "Properties" if !jscript_jvm::is_jdk_8() => Recipe::View(&["map"], Part::All),
        "Properties$EntrySet" => Recipe::View(&["entrySet"], Part::All),
        other => Recipe::View(&["m", "map", "this$0"], part_of_map(other)?),
    })
}

/// For what `keySet()`, `values()` and `entrySet()` return.
fn part_of_map(class: &str) -> Option<Part> {
    match class {
        "AbstractMap$1" => Some(Part::Keys),
        "AbstractMap$2" => Some(Part::Values),
        "ImmutableCollections$MapN$1" => Some(Part::Entries),
        _ => {
            match class.rsplit_once('$')?.1.trim_start_matches("Linked").trim_end_matches("View") {
                "KeySet" => Some(Part::Keys),
                "Values" | "ValueCollection" => Some(Part::Values),
                "EntrySet" => Some(Part::Entries),
                _ => None,
            }
        }
    }
}
