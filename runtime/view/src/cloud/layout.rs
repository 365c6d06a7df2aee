//! Packs rectangles into an oval around the origin, with no overlap and no randomness.

/// How much wider than high the oval is.
const ASPECT: f64 = 1.9;

/// Whole pixels, so that the same input gives the same picture on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn right(&self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(&self) -> i32 {
        self.y + self.height
    }

    fn overlaps(&self, other: &Rect) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    /// How far from the origin its farthest corner is, in the oval's measure and squared.
    fn reach(&self) -> i64 {
        let across = f64::from(self.x.abs().max(self.right().abs()));
        let down = f64::from(self.y.abs().max(self.bottom().abs())) * ASPECT;
        (across * across + down * down) as i64
    }
}

/// Puts each `(width, height)`, in order, as near the middle as it fits beside an earlier one.
pub fn pack(sizes: impl Iterator<Item = (i32, i32)>) -> Vec<Rect> {
    let mut placed: Vec<Rect> = Vec::new();
    for (width, height) in sizes {
        let centred = Rect { x: -width / 2, y: -height / 2, width, height };
        let mut best = (i64::MAX, centred);
        for candidate in placed.iter().rev().flat_map(|neighbour| beside(neighbour, centred)) {
            let reach = candidate.reach();
            if reach < best.0 && !placed.iter().any(|other| other.overlaps(&candidate)) {
                best = (reach, candidate);
            }
        }
        placed.push(best.1);
    }
    placed
}

/// Places that touch the neighbour. One above the topmost rectangle is always free.
fn beside(neighbour: &Rect, centred: Rect) -> impl Iterator<Item = Rect> {
    let Rect { width, height, .. } = centred;
    let along = |start: i32, end: i32, length: i32| {
        [start, end - length, (start + end - length) / 2, start - length / 2, end - length / 2]
    };
    let (above, below) = (neighbour.y - height, neighbour.bottom());
    let (left, right) = (neighbour.x - width, neighbour.right());
    let xs = along(neighbour.x, neighbour.right(), width).into_iter();
    let ys = along(neighbour.y, neighbour.bottom(), height).into_iter();
    (xs.flat_map(move |x| [(x, above), (x, below)]))
        .chain(ys.flat_map(move |y| [(left, y), (right, y)]))
        .map(move |(x, y)| Rect { x, y, width, height })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rectangles_overlap_and_they_lie_close() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut heights: Vec<i32> = (0..60).map(|_| random.i32(10..50)).collect();
            heights.sort_by_key(|height| -height);
            let rects = pack(heights.iter().map(|&height| (height * random.i32(3..12), height)));
            for (index, rect) in rects.iter().enumerate() {
                assert!(!rects[..index].iter().any(|other| other.overlaps(rect)), "seed {seed}");
            }
            let ink: i32 = rects.iter().map(|rect| rect.width * rect.height).sum();
            let reach = rects.iter().map(Rect::reach).max().unwrap() as f64;
            assert!(f64::from(ink) > 0.5 * std::f64::consts::PI * reach / ASPECT, "seed {seed}");
        }
    }
}
