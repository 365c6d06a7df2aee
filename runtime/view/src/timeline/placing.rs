//! Gives every span a place in time. A merged one gets a stripe as long as its calls took in all,
//! within the stretch in which they happened.

use super::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub start: u64,
    pub time: u64,
    /// The place is made up. That holds for a single call, too, if it lies among merged ones.
    pub merged: bool,
}

/// Stripes nest and never overlap, whatever the spans say.
pub fn place(spans: &[Span]) -> Vec<Place> {
    let mut ends: Vec<usize> = vec![spans.len(); spans.len()];
    let mut open: Vec<usize> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        while let Some(done) = open.pop_if(|last| spans[*last].depth >= span.depth) {
            ends[done] = index;
        }
        open.push(index);
    }

    let mut places = vec![Place::default(); spans.len()];
    let mut siblings = Vec::new();
    let whole = Place { start: 0, time: 1 << 62, merged: false };
    for parent in std::iter::once(None).chain((0..spans.len()).map(Some)) {
        let (mut child, end) = parent.map_or((0, spans.len()), |parent| (parent + 1, ends[parent]));
        siblings.clear();
        while child < end {
            siblings.push(child);
            child = ends[child];
        }
        let room = parent.map_or(whole, |parent| places[parent]);
        place_siblings(spans, &siblings, room, &mut places);
    }
    places
}

fn place_siblings(spans: &[Span], mut siblings: &[usize], room: Place, places: &mut [Place]) {
    let (mut cursor, limit) = (room.start, room.start + room.time);
    while let Some(first) = siblings.first().map(|&first| &spans[first]) {
        // A group is the siblings whose stretches overlap.
        let (mut len, mut end, mut busy) = (0, first.end, 0u64);
        for span in siblings.iter().map(|&sibling| &spans[sibling]) {
            if len > 0 && !room.merged && span.start >= end {
                break;
            }
            (len, end, busy) = (len + 1, end.max(span.end), busy.saturating_add(span.total));
        }
        let merged = room.merged || len > 1 || first.count > 1;
        if room.merged {
            end = limit;
        } else {
            cursor = first.start.clamp(cursor, limit);
        }
        let gap = end.min(limit).saturating_sub(cursor).saturating_sub(busy) / (len as u64 + 1);
        for &sibling in &siblings[..len] {
            let start = cursor + gap;
            let time = spans[sibling].total.min(limit - start);
            places[sibling] = Place { start, time, merged };
            cursor = start + time;
        }
        siblings = &siblings[len..];
    }
}
