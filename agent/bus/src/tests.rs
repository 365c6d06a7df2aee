//! Writers against readers, and readers against garbage.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jscript_plan::{Buckets, Contents, Key, Number, Object, Path, Stats, Value};

use crate::control::{Inbox, Message};
use crate::*;

fn fresh() -> Mapping {
    Mapping::new(create_memory().unwrap()).unwrap()
}

fn totals(bus: Bus, chunks: &[u32]) -> BTreeMap<Option<Vec<Key>>, Stats> {
    let mut totals = BTreeMap::<_, Stats>::new();
    let mut decoder = Decoder::default();
    for &chunk in chunks {
        let add = |row: Row| {
            totals.entry(row.key).and_modify(|sum| sum.merge(&row.stats)).or_insert(row.stats);
            Ok(())
        };
        read_chunk(bus, &mut decoder, chunk, add).unwrap();
    }
    totals
}

fn sample_values() -> Vec<Value> {
    let object =
        |contents| Value::Object(Box::new(Object { class: "a.B".into(), contents, omitted: 2 }));
    vec![
        Value::Unit,
        Value::Bool(true),
        Value::Int(-5),
        Value::Int(i64::MIN),
        Value::Float(0.25),
        Value::Char('é'),
        "".into(),
        "exactly8".into(),
        "naïve \0 text".into(),
        Value::Path(["a", "b"].into_iter().collect()),
        Value::List(vec![object(Contents::Unread), object(Contents::Elements(vec![1.into()]))]),
        object(Contents::Fields(vec![("id".into(), 7.into())])),
        object(Contents::Entries(vec![("k".into(), Value::Unit)])),
    ]
}

fn encoded(values: &[Value]) -> Words {
    let mut words = Words::new();
    values.iter().for_each(|value| encode::value(&mut words, value));
    words
}

#[test]
fn values_survive_the_trip() {
    let mut decoded = Vec::new();
    Decoder::default().values(fresh().bus(), &encoded(&sample_values()), &mut decoded).unwrap();
    assert_eq!(decoded, sample_values());
}

#[test]
fn ascii_units_of_any_length_are_encoded_as_their_text() {
    for len in 0..40 {
        let text: String = ('0'..).take(len).collect();
        let (mut units, mut words): (Vec<_>, _) = (text.encode_utf16().collect(), Words::new());
        assert!(encode::ascii(&mut words, &units));
        assert_eq!(words, encoded(&[text.as_str().into()]));
        for at in 0..len {
            units[at] += 0x100;
            assert!(!encode::ascii(&mut words, &units));
            units[at] -= 0x100;
        }
    }
}

#[test]
fn overlapping_words_of_any_length_are_encoded_as_their_text() {
    // As a Java array: what comes before the bytes is no part of them.
    let words_of = |bytes: &[u8]| {
        let array = [&[0xff; 8], bytes].concat();
        [8, 16, 24, 32].map(|at: usize| {
            u64::from_le_bytes(*array[at.min(bytes.len())..].first_chunk().unwrap())
        })
    };
    for len in 0..=32 {
        let text: String = ('0'..).take(len).collect();
        let (mut bytes, mut words) = (text.clone().into_bytes(), Words::new());
        assert!(encode::overlapping_ascii(&mut words, len, &words_of(&bytes)));
        for at in 0..len {
            bytes[at] += 0x80;
            assert!(!encode::overlapping_ascii(&mut words, len, &words_of(&bytes)));
            assert_eq!(encode::tiny_ascii(len, words_of(&bytes)[0]), None);
            bytes[at] -= 0x80;
        }
        let tiny = encode::tiny_ascii(len, words_of(&bytes)[0]);
        assert_eq!(tiny.as_ref().map(|it| &it[..]), (1..=8).contains(&len).then_some(&words[..]));
        assert_eq!(words, encoded(&[text.as_str().into()]));
    }
}

#[test]
fn a_path_is_one_node_however_it_is_reached() {
    let memory = fresh();
    let mut names = NameWriter::new(memory.bus());
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| names.append(name).unwrap());
    let tree = PathTree::new(memory.bus());
    let walk =
        |names: &[NameId]| names.iter().fold(0, |node, &name| tree.child(node, name).unwrap());
    let nodes = [b, c, d, b, c, d].map(|last| walk(&[a, last]));
    assert_eq!(nodes[..3], nodes[3..]);
    let path = Decoder::default().path(memory.bus(), nodes[1]).unwrap();
    assert_eq!(path, ["a", "c"].into_iter().collect::<Path>());
}

#[test]
fn every_child_of_a_wide_and_large_tree_is_found_again() {
    let memory = fresh();
    let tree = PathTree::new(memory.bus());
    // More children than a node lists, and more nodes than have lists.
    let family = |parent| (0..7).map(move |name| (parent, name));
    for (node, (parent, name)) in (1..).zip((0..70_000).flat_map(family)) {
        assert_eq!(tree.known_child(parent, name), None);
        assert_eq!(tree.child(parent, name), Some(node));
    }
    for (node, (parent, name)) in (1..).zip((0..70_000).flat_map(family)) {
        assert_eq!(tree.known_child(parent, name), Some(node));
        assert_eq!(paths::read_node(memory.bus(), node), (parent, name));
    }
}

#[test]
fn a_busy_histogram_keeps_every_value_in_its_bucket() {
    let memory = fresh();
    let tables = Tables::new(memory.bus(), Arc::new(Budget::new(32 << 20)));
    let (writer, buckets) = (&mut Writer::default(), Buckets::Logarithmic);
    let (shortcut, head) = (Shortcut { table: 2, id: 7 }, RowHead::new(0));
    let add = |all: &mut BTreeMap<i32, Stats>, bucket, stats: Stats| {
        all.entry(bucket).and_modify(|sum| sum.merge(&stats)).or_insert(stats);
    };
    let (mut wanted, mut found) = (BTreeMap::new(), BTreeMap::new());
    // The second time, the rows lie in chunks that were used before.
    for _ in 0..2 {
        let mut longer_ways = 0;
        for n in 0..100_000 {
            let value = if n % 10 == 0 { n / 10 % 300 - 2 } else { 40 };
            if tables.try_add_sample(writer, shortcut, value).is_none() {
                tables.add_by_shortcut(writer, shortcut, head, &[], value, Some(&buckets)).unwrap();
                longer_ways += 1;
            }
            add(&mut wanted, buckets.index_of(value), Stats::of(Number::Int(value.into())));
        }
        assert!(longer_ways < 500, "{longer_ways}: the small values were not tallied");
        let chunks = tables.collect();
        for &chunk in &chunks {
            let keep = |Row { stats, .. }| {
                add(&mut found, buckets.index_of(stats.min.as_f64() as i64), stats);
                Ok(())
            };
            read_chunk(memory.bus(), &mut Decoder::default(), chunk, keep).unwrap();
        }
        tables.recycle(chunks);
        assert_eq!(found, wanted);
    }
}

#[test]
fn threads_lose_no_update_while_tables_are_collected() {
    let memory = fresh();
    let tables = Tables::new(memory.bus(), Arc::new(Budget::new(32 << 20)));
    let mut chunks = Vec::new();
    // More threads than can reserve a shard, and each ends while others go on.
    let add = || {
        let mut writer = Writer::default();
        for n in 0..50_000 {
            let key = [encode::small_int(n % 500).unwrap()];
            tables.add(&mut writer, RowHead::new(0), &key, i64::MAX as u64 / 40).unwrap();
        }
    };
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(add));
        for _ in 0..20 {
            chunks.extend(tables.collect());
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    });
    chunks.extend(tables.collect());
    let totals = totals(memory.bus(), &chunks);
    assert_eq!(totals.len(), 500);
    let sum = Number::Int(800 * i128::from(i64::MAX / 40));
    assert!(totals.values().all(|stats| (stats.count, stats.sum) == (800, sum)));
}

#[test]
fn the_overflow_row_has_room_when_the_budget_is_spent() {
    let memory = fresh();
    let tables = Tables::new(memory.bus(), Arc::new(Budget::new(100_000)));
    let (head, writer) = (RowHead::new(0), &mut Writer::default());
    for n in 0..10_000 {
        let added = tables.add(writer, head, &[encode::small_int(n).unwrap()], 0);
        added.or_else(|TableFull| tables.add(writer, head.overflow(), &[], 0)).unwrap();
    }
    assert_eq!(memory.bus().tally(Tally::Crowded).load(Relaxed), 1);
    let totals = totals(memory.bus(), &tables.collect());
    assert!(totals[&None].count > 5_000);
    assert_eq!(totals.values().map(|stats| stats.count).sum::<u64>(), 10_000);
}

#[test]
fn a_ring_keeps_each_threads_order_across_wraps() {
    const EACH: u64 = 20_000;
    let memory = fresh();
    let ring = Ring::new(memory.bus(), 0);
    let mut next = [0; 3];
    std::thread::scope(|scope| {
        for tid in 0..3 {
            scope.spawn(move || {
                for n in 0..EACH {
                    while !ring.write(&Record { head: RecordHead::Rule(7), tid, payload: &[n; 37] })
                    {
                        std::thread::yield_now();
                    }
                }
            });
        }
        while next != [EACH; 3] {
            let check = |record: Record| {
                assert_eq!(record.payload, [next[record.tid as usize]; 37]);
                next[record.tid as usize] += 1;
                Ok(1)
            };
            ring.read(ring.end(), 1000, check).unwrap();
        }
    });
}

#[test]
fn blocks_keep_each_threads_order_when_there_are_too_few() {
    const EACH: u64 = 200_000;
    let memory = fresh();
    let bus = memory.bus();
    let blocks = &Blocks::new(bus, Some(Arc::new(Budget::new(1 << 20))));
    // Now and then an event is too long for a block.
    let payload =
        |n: u64| vec![n; if n.is_multiple_of(9_001) { 3_000 } else { 1 + n as usize % 3 }];
    let (mut events, mut next) = (EventReader::default(), [0; 4]);
    std::thread::scope(|scope| {
        for tid in 0..4 {
            scope.spawn(move || {
                let mut sender = Sender::own();
                for n in 0..EACH {
                    let record = Record { head: RecordHead::Rule(7), tid, payload: &payload(n) };
                    while !sender.send(blocks, &record) {
                        std::thread::yield_now();
                    }
                }
            });
        }
        while next != [EACH; 4] {
            let mut check = |Record { head, tid, payload: sent }: Record| {
                assert_eq!((head, sent), (RecordHead::Rule(7), &*payload(next[tid as usize])));
                next[tid as usize] += 1;
                Ok(())
            };
            for ring in (0..RINGS).map(|ring| Ring::new(bus, ring)) {
                events.ring(bus, ring, ring.end(), 1000, &mut check).unwrap();
            }
            events.blocks(bus, &mut check).unwrap();
        }
    });
    assert!(bus.block(0)[1].load(Relaxed) != 0, "no thread took a block");
}

#[test]
fn records_after_a_killed_writers_are_read() {
    let memory = fresh();
    let ring = Ring::new(memory.bus(), 0);
    memory.bus().ring(0).0.store(9, Relaxed);
    assert!(ring.write(&Record { head: RecordHead::ThreadEnded, tid: 1, payload: &[] }));
    assert_eq!(ring.read(ring.end(), 9, |_| Ok(1)), Ok(0));
    assert_eq!(ring.skip_unfinished(ring.end()), Ok(true));
    assert_eq!(ring.read(ring.end(), 9, |_| Ok(1)), Ok(1));
    assert_eq!(ring.skip_unfinished(ring.end()), Ok(false));
}

#[test]
fn garbage_gives_an_error_and_never_a_panic() {
    let memory = fresh();
    let bus = memory.bus();
    let valid = encoded(&sample_values());
    let mut random = fastrand::Rng::with_seed(7);
    let (mut refused, mut accepted) = (0, 0);
    for _ in 0..3_000 {
        let mut word = || match random.u8(..5) {
            0 => random.u64(..),
            1 => random.u64(..40),
            2 => random.u64(..40) << 8 | random.u64(..18),
            3 => 1 << 31 | random.u64(..12),
            _ => valid[random.usize(..valid.len())],
        };
        let (head, tail, data) = bus.ring(0);
        let regions = [
            &bus.tables()[..64],
            &bus.names()[..64],
            &data[..64],
            bus.counter_key(0),
            bus.feed(0),
            &bus.block(0)[..64],
        ];
        let singles = [head, tail, &bus.slot(1).counters()[0]];
        let nodes = (0..40).map(|node| bus.node(node));
        regions
            .into_iter()
            .flatten()
            .chain(singles)
            .chain(nodes)
            .for_each(|cell| cell.store(word(), Relaxed));
        bus.tally(Tally::Slots).store(1, Relaxed);
        bus.tally(Tally::Feeds).store(word() % 2, Relaxed);
        bus.site_counter(bus.feed(0)[1].load(Relaxed) as usize)[1].store(word(), Relaxed);
        if word() % 4 == 0 {
            [head, tail].iter().for_each(|end| end.store(0, Relaxed));
            let announcement = Record { head: RecordHead::Block, tid: 1, payload: &[0] };
            assert!(Ring::new(bus, 0).write(&announcement));
        }
        let mut mutated = valid.clone();
        mutated[word() as usize % valid.len()] = word();
        let mut inbox = Inbox::default();
        inbox.extend(&[word() % 9, word()].map(u64::to_le_bytes).concat());

        let mut decoder = Decoder::default();
        let ring = Ring::new(bus, 0);
        let mut events = EventReader::default();
        let mut decode = |it: Record| Decoder::default().values(bus, it.payload, &mut Vec::new());
        let outcomes = [
            decoder.values(bus, &mutated, &mut Vec::new()).is_ok(),
            read_chunk(bus, &mut decoder, 0, |_| Ok(())).is_ok(),
            CounterReader::default().read(bus, &mut decoder).is_ok(),
            events.ring(bus, ring, ring.end(), 99, &mut decode).is_ok(),
            events.blocks(bus, &mut decode).is_ok(),
            ring.skip_unfinished(ring.end().min(ring.progress().saturating_add(99))).is_ok(),
            inbox.take::<Message>().is_ok(),
        ];
        accepted += outcomes.iter().filter(|&&ok| ok).count();
        refused += outcomes.iter().filter(|&&ok| !ok).count();
    }
    assert!(refused > 3_000 && accepted > 3_000, "{refused} refused, {accepted} accepted");
}
