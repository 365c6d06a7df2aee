//! Tells a new throw from an exception that is still on its way up.
//!
//! The object cannot tell, since a program or the JIT may throw one many times. So where a throw
//! first shows, the real stack is noted. It can show again only in one of those frames, on the line
//! that made the call, or in the same frame after a `finally`.

use std::cell::LazyCell;

use jscript_bus::Lease;

use crate::point::Point;
use jscript_engine::PointKind;
use jscript_inspect::Inspector;
use jscript_jvm::{Frame, Jni, MethodId, Ref, Weak};

/// Others are thrown while a `finally` runs, and untraced code ends some unseen.
const MOST_AT_ONCE: usize = 8;

/// A thread's throws that no traced `catch` has ended, oldest first.
#[derive(Default)]
pub struct Flights(Vec<Flight>);

pub(super) struct Flight {
    exception: Weak,
    /// The frame where it last showed, and then those that it has yet to pass, outermost first.
    /// Empty if there was no room for them.
    frames: Vec<Frame>,
    /// The site of the `finally` that it last entered, unless it has left that frame.
    held_at: Option<usize>,
    /// The `throw` clauses that have fired for it.
    pub fired: Vec<usize>,
    _memory: Lease,
}

impl Flights {
    /// Takes out the throw that shows here, which may be a new one.
    pub(super) fn take(
        &mut self,
        inspector: &Inspector,
        jni: Jni,
        exception: Ref,
        point: &Point,
    ) -> Option<Flight> {
        let here = LazyCell::new(|| {
            inspector.stacks.current_frames(jni, 1).pop().map(|(_, at)| at.method)
        });
        let continued = self.0.iter_mut().rposition(|flight| {
            jni.refers_to(&flight.exception, exception)
                && flight.reaches(inspector, jni, *here, point)
        });
        if let Some(at) = continued {
            return Some(self.0.remove(at));
        }
        let (mut frames, mut memory) = (Vec::new(), Lease::new(&inspector.budget));
        if point.site.kind != PointKind::Catch {
            // These ids are only compared, so none needs checking.
            frames = inspector.tool.current_frames(inspector.tool.current_depth());
            frames.drain(..frames.iter().position(|it| Some(it.method) == *here).unwrap_or(0));
            frames.reverse();
            self.0.retain(|flight| flight.held_at.is_none() || flight.is_below(&frames));
        }
        if !memory.resize(frames.capacity() * size_of::<Frame>()) {
            frames = Vec::new();
        }
        let (exception, fired) = (jni.weak(exception)?, Vec::new());
        Some(Flight { exception, frames, held_at: None, fired, _memory: memory })
    }

    /// Keeps it in mind, unless it has been caught.
    pub(super) fn put_back(&mut self, flight: Flight, point: &Point) {
        if point.site.kind == PointKind::Catch {
            return;
        }
        if self.0.len() == MOST_AT_ONCE {
            self.0.remove(self.0.iter().position(|it| it.held_at.is_none()).unwrap_or(0));
        }
        let held_at = (point.site.kind == PointKind::Finally).then_some(point.id);
        self.0.push(Flight { held_at, ..flight });
    }
}

impl Flight {
    fn is_below(&self, stack: &[Frame]) -> bool {
        self.frames.len() <= stack.len()
            && self.frames.iter().zip(stack).all(|(own, now)| own.method == now.method)
    }

    /// Whether this throw can have got to the current frame. If so, it now has.
    fn reaches(
        &mut self,
        inspector: &Inspector,
        jni: Jni,
        here: Option<MethodId>,
        point: &Point,
    ) -> bool {
        let Some((last, ahead)) = self.frames.split_last() else { return true };
        if let Some(site) = self.held_at {
            return site != point.id && Some(last.method) == here;
        }
        // The same method runs now, so its id is safe to ask about.
        let is_here = |frame: &Frame| {
            Some(frame.method) == here
                && inspector.stacks.source_line(jni, *frame).is_none_or(|line| line == point.line)
        };
        ahead.iter().rposition(is_here).inspect(|&at| self.frames.truncate(at + 1)).is_some()
    }
}
