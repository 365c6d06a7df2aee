use loom::cell::Cell;
use loom::thread::spawn;

use crate::blocks::{Blocks, EventReader, Sender};
use crate::locks::{Reservations, TryLock};
use crate::paths::{PathTree, read_node};
use crate::sync::Arc;
use crate::{Budget, Bus, Memory, Record, RecordHead, Ring};

fn model(body: impl Fn(Bus<'static>) + Send + Sync + 'static) {
    loom::lazy_static! { static ref MEMORY: Memory = Memory::default(); }
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || body(Bus(&MEMORY)));
}

fn event(tid: u64, payload: &[u64]) -> Record<'_> {
    Record { head: RecordHead::Rule(0), tid, payload }
}

#[derive(Default)]
struct Host {
    reader: EventReader,
    /// Each one's thread and number.
    events: Vec<(u64, u64)>,
}

impl Host {
    /// Takes what there is.
    fn read(mut self, bus: Bus) -> Self {
        let mut note = |record: Record| {
            self.events.push((record.tid, record.payload[0]));
            Ok(())
        };
        let ring = Ring::new(bus, 0);
        self.reader.ring(bus, ring, ring.end(), usize::MAX, &mut note).unwrap();
        self.reader.blocks(bus, &mut note).unwrap();
        self
    }
}

#[test]
fn a_ring_that_wraps_gives_each_event_whole_and_once() {
    model(|bus| {
        let write = move |tid, number| {
            Ring::new(bus, 0).write(&event(tid, &[number])).then_some((tid, number))
        };
        let mut sent = vec![write(1, 10)];
        let writers = [(2, 20), (3, 30)].map(|(tid, number)| spawn(move || write(tid, number)));
        let host = spawn(move || Host::default().read(bus));
        sent.extend(writers.map(|writer| writer.join().unwrap()));
        let mut received = host.join().unwrap().read(bus).events;
        received.sort_unstable();
        assert!(received.len() >= 2);
        assert_eq!(received, Vec::from_iter(sent.into_iter().flatten()));
    });
}

#[test]
fn a_threads_events_keep_their_order_through_blocks_and_the_ring() {
    model(|bus| {
        let (blocks, mut sender) =
            (Blocks::new(bus, Some(Arc::new(Budget::new(1 << 20)))), Sender::own());
        // These fit nowhere, and only end the sender's trial.
        (0..65).for_each(|_| assert!(!sender.send(&blocks, &event(1, &[0; 9]))));
        assert!(sender.send(&blocks, &event(1, &[1])) && sender.append(0, &[2]).is_some());
        let writer = spawn(move || {
            Vec::from_iter((3..=5).filter(|&number| sender.send(&blocks, &event(1, &[number]))))
        });
        let host = spawn(move || Host::default().read(bus));
        let sent = [1, 2].into_iter().chain(writer.join().unwrap());
        let received = host.join().unwrap().read(bus).events;
        assert_eq!(received, Vec::from_iter(sent.map(|number| (1, number))));
    });
}

#[test]
fn threads_that_add_one_path_get_one_node_and_can_read_it() {
    // The root's children are in its list, and the others' in the index.
    for parent in [0, 5] {
        model(move |bus| {
            let tree = Arc::new(PathTree::new(bus));
            let add = move || {
                let node = tree.child(parent, 7).unwrap();
                assert_eq!(read_node(bus, node), (parent, 7));
                node
            };
            let [one, other] = [add.clone(), add].map(spawn);
            assert_eq!(one.join().unwrap(), other.join().unwrap());
        });
    }
}

/// Loom fails if two uses of it are not ordered.
#[derive(Default)]
struct Table(Cell<u64>);

impl Table {
    /// Gives the count so far.
    fn add(&self) -> u64 {
        self.0.set(self.0.get() + 1);
        self.0.get()
    }
}

#[test]
fn a_shard_passes_from_thread_to_thread_with_all_its_updates() {
    model(|_| {
        let shard = Arc::new(TryLock::<Table>::default());
        let theirs = shard.clone();
        let other = spawn(move || theirs.try_lock().map_or(0, |table| table.add()));
        let counts = [shard.try_lock().map_or(0, |table| table.add()), other.join().unwrap()];
        assert_eq!(counts[0].abs_diff(counts[1]), 1);
    });
}

#[test]
fn a_recalled_shard_holds_every_update_that_was_made() {
    model(|_| {
        let mut reservations = Reservations::<Table>::default();
        let mut reserved = reservations.reserve(1).unwrap();
        let writer =
            spawn(move || (0..2).filter_map(|_| Some(reserved.take()?.add())).count() as u64);
        let collected = reservations.recall()[0].0.get();
        assert_eq!(collected, writer.join().unwrap());
    });
}
