//! The tables of its own structs, sizes and constants that HotSpot exports for debuggers.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};

#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// For a static field, its address.
    pub offset: u64,
    pub width: usize,
}

impl Field {
    /// Its value in a copy of its struct.
    pub fn of(self, copy: &[u8]) -> Option<u64> {
        let mut bytes = [0; 8];
        let value = copy.get(self.offset as usize..)?.get(..self.width)?;
        bytes[..self.width].copy_from_slice(value);
        Some(u64::from_le_bytes(bytes))
    }
}

/// `owners` are the classes that have had the field in one JDK or another.
pub fn field_offset(owners: &[&str], name: &str) -> Option<u64> {
    field(owners, name).map(|field| field.offset)
}

pub(crate) fn field(owners: &[&str], name: &str) -> Option<Field> {
    let table = Table::named("Struct", "Structs")?;
    let owner = table.column("TypeName")?;
    let is_owned = |row: &Row| row.text(owner).is_some_and(|it| owners.contains(&it));
    let row = table.rows("FieldName", name)?.find(is_owned)?;
    let is_static = row.int(table.column("IsStatic")?) != 0;
    let width = match row.text(table.column("TypeString")?) {
        Some("bool") => 1,
        Some("u2" | "int16_t" | "unsigned short") => 2,
        Some("int" | "JavaThreadState") => 4,
        _ => 8,
    };
    let offset = row.word(table.column(if is_static { "Address" } else { "Offset" })?);
    Some(Field { offset, width })
}

pub(crate) fn size(name: &str) -> Option<u64> {
    let table = Table::named("Type", "Types")?;
    Some(table.rows("TypeName", name)?.next()?.word(table.column("Size")?))
}

pub(crate) fn constant(name: &str) -> Option<i32> {
    let table = Table::named("IntConstant", "IntConstants")?;
    Some(table.rows("Name", name)?.next()?.int(table.column("Value")?))
}

fn exported(name: String) -> Option<usize> {
    let name = CString::new(format!("gHotSpotVM{name}")).ok()?;
    // SAFETY: these symbols are each one word of the JVM, which is never unloaded.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).cast::<usize>().as_ref().copied() }
}

struct Table {
    entry: &'static str,
    start: usize,
}

impl Table {
    fn named(entry: &'static str, table: &str) -> Option<Self> {
        Some(Table { entry, start: exported(table.into()).filter(|&start| start != 0)? })
    }

    fn column(&self, name: &str) -> Option<Column> {
        exported(format!("{}Entry{name}Offset", self.entry)).map(Column)
    }

    /// Those with this text in the column `key`, which is null in the row that ends the table.
    fn rows(&self, key: &str, wanted: &str) -> Option<impl Iterator<Item = Row>> {
        let (key, stride) =
            (self.column(key)?, exported(format!("{}EntryArrayStride", self.entry))?);
        let rows = (self.start..).step_by(stride).map(Row);
        let keyed = rows.map_while(move |row| Some((row.text(key)?, row)));
        Some(keyed.filter(move |(text, _)| *text == wanted).map(|(_, row)| row))
    }
}

#[derive(Clone, Copy)]
struct Column(usize);

struct Row(usize);

impl Row {
    fn word(&self, column: Column) -> u64 {
        // SAFETY: the JVM gave the row's address and the column's offset, and never changes them.
        unsafe { *((self.0 + column.0) as *const u64) }
    }

    fn int(&self, column: Column) -> i32 {
        // SAFETY: as in `word`.
        unsafe { *((self.0 + column.0) as *const i32) }
    }

    fn text(&self, column: Column) -> Option<&'static str> {
        let text = self.word(column) as *const c_char;
        // SAFETY: a column of text holds null or a literal of the JVM.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?.to_str().ok()
    }
}
