//! The numbers by which woven code names a trace, a site or a frame, and its thread.

/// From the high bits down: a trace; the site's shape, or what its chain of fields ends in, or 0; in a
/// token, whether the frame is in that shape's scope; the site, or in a token the frame's depth; and
/// the thread's slot.
#[derive(Clone, Copy)]
pub struct Handle(pub u64);

const SLOT_BITS: u32 = jscript_bus::SLOTS.ilog2();
const MIDDLE_BITS: u32 = SITES.ilog2();
const IN_SCOPE_SHIFT: u32 = SLOT_BITS + MIDDLE_BITS;
const SHAPE_SHIFT: u32 = IN_SCOPE_SHIFT + 1;
const TRACE_SHIFT: u32 = SHAPE_SHIFT + 3;
/// How many sites of one kind, and how many depths, a handle can tell apart.
pub const SITES: usize = jscript_bus::SITES;

impl Handle {
    #[inline(always)]
    pub fn new(trace: u32, middle: usize, slot: usize) -> Self {
        Handle(u64::from(trace) << TRACE_SHIFT | (middle as u64) << SLOT_BITS | slot as u64)
    }

    /// The number by which woven code names a site, which the helper puts above the slot.
    pub fn site_number(site: usize, shape: usize) -> usize {
        shape << (SHAPE_SHIFT - SLOT_BITS) | site
    }

    /// The same for a call that can suspend. It is in scope though it has no shape, as no other is.
    pub fn suspending_site_number(site: usize) -> usize {
        SITES | site
    }

    /// Marks a token likewise.
    pub fn of_suspending(self) -> Self {
        Handle(self.0 | 1 << IN_SCOPE_SHIFT)
    }

    #[inline(always)]
    pub fn is_suspending(self) -> bool {
        self.is_in_scope() && self.shape() == 0
    }

    /// The token for a frame that the fast path pushed.
    #[inline(always)]
    pub(crate) fn with_depth(self, depth: usize, is_in_scope: bool) -> Self {
        let middle = depth + usize::from(is_in_scope) * SITES;
        Handle(self.0 ^ ((self.middle() ^ middle) as u64) << SLOT_BITS)
    }

    #[inline(always)]
    pub fn trace(self) -> u32 {
        (self.0 >> TRACE_SHIFT) as u32
    }

    #[inline(always)]
    pub fn shape(self) -> usize {
        (self.0 >> SHAPE_SHIFT) as usize % 8
    }

    #[inline(always)]
    pub(crate) fn is_in_scope(self) -> bool {
        self.0 >> IN_SCOPE_SHIFT & 1 != 0
    }

    /// For a token of another shape, or out of scope, a depth that no frame has.
    #[inline(always)]
    pub(crate) fn depth_if_in_scope_of(self, shape: usize) -> usize {
        let wanted = (shape << (SHAPE_SHIFT - SLOT_BITS)) | SITES;
        ((self.0 >> SLOT_BITS) as usize % (1 << (TRACE_SHIFT - SLOT_BITS))) ^ wanted
    }

    /// The site, or in a token the depth.
    #[inline(always)]
    pub fn middle(self) -> usize {
        (self.0 >> SLOT_BITS) as usize % SITES
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize % jscript_bus::SLOTS
    }
}
