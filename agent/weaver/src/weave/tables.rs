//! Writes the tables that describe woven code: handlers, frames, lines and variables.

use std::ops::Range;

use super::layout::{Layout, Trampolines};
use super::locals::Locals;
use super::survey::{Survey, Zone};
use crate::bytes::Put;
use crate::class::Additions;
use crate::code::frames::{self, Frame, Type};
use crate::code::{Handler, Variable};
use crate::error::{Error, Result};

#[derive(Default)]
struct ExceptionTable {
    rows: Vec<(Range<usize>, usize, u16)>,
}

impl ExceptionTable {
    /// Adds a row, or lengthens the last one.
    fn cover(&mut self, range: Range<usize>, target: usize, catch_type: u16) {
        match self.rows.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if (last.0.end, last.1, last.2) == (range.start, target, catch_type) => {
                last.0.end = range.end;
            }
            _ => self.rows.push((range, target, catch_type)),
        }
    }

    /// One of the method's own handlers. It leaves out the `Return` calls: once they have
    /// begun, the method must not carry on.
    fn keep(&mut self, layout: &Layout, handler: &Handler) {
        let mut cover = |range| self.cover(range, layout.label(handler.target), handler.catch_type);
        for index in handler.covers.clone() {
            let place = layout.places[index];
            if handler.covers_calls_at(index) {
                cover(place.label..place.leaving);
                cover(place.at..place.end);
            } else {
                cover(place.at..place.after);
            }
        }
    }
}

pub(super) fn write_exceptions(layout: &Layout, survey: &Survey, out: &mut Vec<u8>) -> Result<()> {
    let mut table = ExceptionTable::default();
    layout.body.handlers.iter().for_each(|handler| table.keep(layout, handler));
    for &(served, target) in &layout.catch_alls {
        for (_, range) in layout.zones(survey).filter(|(zone, _)| *zone == served) {
            table.cover(range, target, 0);
        }
    }
    out.put_count(table.rows.len(), "exception handlers")?;
    for (range, target, catch_type) in table.rows {
        [range.start, range.end, target].iter().for_each(|&offset| out.put_u16(offset as u16));
        out.put_u16(catch_type);
    }
    Ok(())
}

pub(super) fn write_attributes(
    layout: &Layout,
    locals: &Locals,
    pool: &mut Additions,
    out: &mut Vec<u8>,
) -> Result<()> {
    let code = &layout.body.code;
    let mut attributes = Vec::new();
    if let Some(name) = code.lines_name {
        attributes.push((name, lines(layout)?));
    }
    for table in code.variables.iter().chain(&code.generic_variables) {
        attributes.push((table.name_index, variables(layout, &table.rows)?));
    }
    if let Some(table) = stack_map(layout, locals, pool)? {
        let name = match &code.stack_map {
            Some(old) => old.name_index,
            None => pool.utf8(b"StackMapTable")?,
        };
        attributes.push((name, table));
    }
    out.put_count(attributes.len(), "attributes")?;
    for (name, body) in attributes {
        out.put_u16(name);
        out.put_block(&body);
    }
    Ok(())
}

/// Moves an offset of a debugging table. What began at 0 takes in the entry calls.
fn moved(layout: &Layout, offset: usize) -> u16 {
    if offset == 0 { 0 } else { layout.label(layout.body.index_from(offset)) as u16 }
}

fn lines(layout: &Layout) -> Result<Vec<u8>> {
    let lines = &layout.body.code.lines;
    let mut out = Vec::with_capacity(2 + 4 * lines.len());
    out.put_count(lines.len(), "line numbers")?;
    for line in lines {
        out.put_u16(moved(layout, line.start).min(layout.length as u16 - 1));
        out.put_u16(line.number);
    }
    Ok(out)
}

fn variables(layout: &Layout, rows: &[Variable]) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(2 + 10 * rows.len());
    out.put_count(rows.len(), "variables")?;
    for row in rows {
        let (start, end) = (moved(layout, row.start), moved(layout, row.end));
        for field in [start, end - start, row.name, row.descriptor, row.slot] {
            out.put_u16(field);
        }
    }
    Ok(out)
}

fn stack_map(layout: &Layout, locals: &Locals, pool: &mut Additions) -> Result<Option<Vec<u8>>> {
    let body = layout.body;
    let Some(old) = &body.frames else { return Ok(None) };
    let mut added = Vec::with_capacity(locals.kinds.len());
    for &kind in &locals.kinds {
        added.push(match Type::primitive(kind) {
            Some(primitive) => primitive,
            None => Type::Class(pool.class(b"java/lang/Object")?),
        });
    }
    let extended = |own: &[Type]| {
        let mut all = own.to_vec();
        if !added.is_empty() {
            all.resize(own.len() + body.code.max_locals - frames::width(own), Type::Top);
            all.extend_from_slice(&added);
        }
        all
    };
    let thrown = match layout.catch_alls.is_empty() {
        true => Type::Top,
        false => Type::Class(pool.class(b"java/lang/Throwable")?),
    };
    let new_offset = |index: usize| layout.places[index].at;
    let mut writer = frames::Writer::new(body, pool, &new_offset);

    let front = borrowed_frames(&layout.front, old)?;
    for (offset, frame) in &front {
        writer.frame(*offset, extended(&frame.locals), &frame.stack)?;
    }
    if !front.is_empty() && old.first().is_none_or(|frame| frame.index != 0) {
        writer.frame(layout.label(0), extended(&body.parameters), &[])?;
    }
    let own = old.iter().map(|frame| (layout.label(frame.index), frame));
    for (offset, frame) in own.chain(borrowed_frames(&layout.back, old)?) {
        writer.frame(offset, extended(&frame.locals), &frame.stack)?;
    }
    for &(zone, offset) in &layout.catch_alls {
        let mut own = Vec::new();
        if let Zone::Uninitialized(this) = zone {
            own.resize(this, Type::Top);
            own.push(Type::UninitializedThis);
        }
        writer.frame(offset, extended(&own), &[thrown])?;
    }
    Ok(writer.finish())
}

/// The offset of each trampoline, with the frame of its target.
fn borrowed_frames<'f>(
    trampolines: &Trampolines,
    frames: &'f [Frame],
) -> Result<Vec<(usize, &'f Frame)>> {
    let borrow = |(offset, target)| {
        let frame = frames.iter().find(|frame| frame.index == target);
        // A trampoline involves a backward jump, which HotSpot refuses with an unfinished object.
        let usable = frame.filter(|frame| {
            !frame.locals.iter().chain(&frame.stack).any(|item| item.is_uninitialized())
        });
        Ok((offset, usable.ok_or(Error::JumpTooFar)?))
    };
    trampolines.iter().map(borrow).collect()
}
