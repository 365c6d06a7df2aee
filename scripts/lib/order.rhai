//! Module: puts the events of several threads in the order of their times, for http and pools.
//!
//! They wait in an `assoc()`, whose keys are sorted.

// An event is handled once it is this old, by when all earlier ones have arrived.
const DELAY = 1s;

const PLACES_PER_NANOSECOND = 256;

// Where an event of that time goes. Those of one time, such as a round of samples, are spread out.
fn place(events, ts) {
    let place = ts * PLACES_PER_NANOSECOND + events.len() % 65536;
    while place in events { place += 1; }
    place
}

// The places of the events that are due, which at the end are all.
fn due(events, now, probe) {
    let places = events.keys();
    if probe == "END" { return places; }
    let low = 0;
    let high = places.len;
    while low < high {
        let middle = (low + high) / 2;
        if places[middle] / PLACES_PER_NANOSECOND < now - DELAY { low = middle + 1; } else { high = middle; }
    }
    places.truncate(low);
    places
}

// One number for an object or a thread of any JVM, since a pid has 22 bits.
fn key(pid, number) {
    if number != () { number << 22 | pid }
}
