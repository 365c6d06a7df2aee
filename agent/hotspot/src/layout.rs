//! Where this JVM keeps what the unwinder reads. The names are those of HotSpot's source.

use crate::structs::{self, Field};

/// The error is the name of what this JVM does not export.
pub(crate) type Found<T> = Result<T, String>;

fn field(owners: &[&str], name: &str) -> Found<Field> {
    structs::field(owners, name).ok_or_else(|| format!("{}::{name}", owners[0]))
}

fn size(name: &str) -> Found<u64> {
    structs::size(name).ok_or_else(|| name.into())
}

fn constant(name: &str) -> Found<i32> {
    structs::constant(name).ok_or_else(|| name.into())
}

/// Places in a `JavaThread`.
#[derive(Clone, Copy)]
pub(crate) struct ThreadLayout {
    pub stack_base: Field,
    pub stack_size: Field,
    pub state: Field,
    /// Its last Java frame, while it is outside Java code.
    pub anchor: u64,
    pub last_frame: AnchorLayout,
    pub in_java: u64,
    pub in_native: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct AnchorLayout {
    pub sp: u64,
    pub pc: u64,
    pub fp: u64,
}

impl ThreadLayout {
    pub fn find() -> Found<Self> {
        let of_thread = |name| field(&["JavaThread", "Thread"], name);
        let of_anchor = |name| field(&["JavaFrameAnchor"], name).map(|it| it.offset);
        Ok(ThreadLayout {
            stack_base: of_thread("_stack_base")?,
            stack_size: of_thread("_stack_size")?,
            state: of_thread("_thread_state")?,
            anchor: of_thread("_anchor")?.offset,
            last_frame: AnchorLayout {
                sp: of_anchor("_last_Java_sp")?,
                pc: of_anchor("_last_Java_pc")?,
                fp: of_anchor("_last_Java_fp")?,
            },
            in_java: constant("_thread_in_Java")? as u64,
            in_native: constant("_thread_in_native")? as u64,
        })
    }
}

/// What tells the interpreter's frames, and those by which the JVM calls Java code.
pub(crate) struct StubLayout {
    pub interpreter: Field,
    pub queue_start: Field,
    pub queue_len: Field,
    pub call_stub_return: Field,
    /// In words from the frame pointer.
    pub call_wrapper: i64,
    pub wrapper_anchor: u64,
}

impl StubLayout {
    pub fn find() -> Found<Self> {
        Ok(StubLayout {
            interpreter: field(&["AbstractInterpreter"], "_code")?,
            queue_start: field(&["StubQueue"], "_stub_buffer")?,
            queue_len: field(&["StubQueue"], "_buffer_limit")?,
            call_stub_return: field(&["StubRoutines"], "_call_stub_return_address")?,
            // Not every JDK for AArch64 exports it.
            call_wrapper: constant("frame::entry_frame_call_wrapper_offset").unwrap_or(-8).into(),
            wrapper_anchor: field(&["JavaCallWrapper"], "_anchor")?.offset,
        })
    }
}

pub(crate) struct HeapLayout {
    pub heaps: Heaps,
    pub memory: u64,
    pub segment_map: u64,
    pub log2_segment: Field,
    pub low: Field,
    pub high_boundary: Field,
}

pub(crate) enum Heaps {
    /// JDK 8.
    One(Field),
    Array {
        array: Field,
        len: Field,
        data: Field,
    },
}

impl HeapLayout {
    pub fn find() -> Found<Self> {
        let heaps = match field(&["CodeCache"], "_heap") {
            Ok(only) => Heaps::One(only),
            Err(_) => Heaps::Array {
                array: field(&["CodeCache"], "_heaps")?,
                len: field(&["GrowableArrayBase", "GenericGrowableArray"], "_len")?,
                data: field(&["GrowableArray<int>"], "_data")?,
            },
        };
        Ok(HeapLayout {
            heaps,
            memory: field(&["CodeHeap"], "_memory")?.offset,
            segment_map: field(&["CodeHeap"], "_segmap")?.offset,
            log2_segment: field(&["CodeHeap"], "_log2_segment_size")?,
            low: field(&["VirtualSpace"], "_low")?,
            high_boundary: field(&["VirtualSpace"], "_high_boundary")?,
        })
    }
}

/// A part of a compiled method, which one JDK finds otherwise than the next.
pub(crate) struct Section {
    /// A pointer to count from, in place of the method's own address.
    base: Option<Field>,
    offsets: Vec<Field>,
}

impl Section {
    /// From the copy of a blob's header.
    pub fn address(&self, blob: u64, header: &[u8]) -> Option<u64> {
        let base = self.base.map_or(Some(blob), |base| base.of(header))?;
        self.offsets.iter().try_fold(base, |sum, offset| sum.checked_add(offset.of(header)?))
    }
}

/// Places in a `CodeBlob`, and in the `nmethod` that it may be.
pub(crate) struct BlobLayout {
    /// Of the `HeapBlock` in front of it.
    pub block_size: u64,
    pub is_used: Field,
    pub header_size: u64,
    pub name: Field,
    pub size: Field,
    pub frame_size: Field,
    pub frame_complete: Field,
    pub code: Section,
    pub compile_id: Field,
    pub method: Field,
    pub original_pc: Field,
    pub stubs: Section,
    pub pcs: [Section; 2],
    pub scopes: Section,
    pub metadata: Section,
    pub pc_size: usize,
    pub pc_offset: Field,
    pub pc_scope: Field,
}

impl BlobLayout {
    pub fn find() -> Found<Self> {
        let of_blob = |name: &str| field(&["nmethod", "CompiledMethod", "CodeBlob"], name);
        let section = |base: Option<&str>, offsets: &[&str]| -> Found<Section> {
            let offsets = offsets.iter().map(|name| of_blob(name)).collect::<Found<_>>()?;
            Ok(Section { base: base.map(of_blob).transpose()?, offsets })
        };
        let inside = |offset| section(None, &[offset]);
        let pointer = |name| section(Some(name), &[]);
        // JDK 23 moved the debug information out of the code cache, and JDK 25 the metadata.
        let apart = |offset| section(Some("_immutable_data"), &[offset]);
        let (pcs, scopes, metadata) = match apart("_scopes_pcs_offset") {
            Ok(pcs) => (
                [pcs, apart("_scopes_data_offset")?],
                apart("_scopes_data_offset")?,
                section(Some("_mutable_data"), &["_relocation_size"])
                    .or_else(|_| section(None, &["_data_offset", "_metadata_offset"]))?,
            ),
            Err(_) => (
                [inside("_scopes_pcs_offset")?, inside("_dependencies_offset")?],
                pointer("_scopes_data_begin").or_else(|_| inside("_scopes_data_offset"))?,
                inside("_metadata_offset")?,
            ),
        };
        Ok(BlobLayout {
            block_size: size("HeapBlock")?,
            is_used: field(&["HeapBlock::Header"], "_used")?,
            header_size: size("nmethod")?,
            name: of_blob("_name")?,
            size: of_blob("_size")?,
            frame_size: of_blob("_frame_size")?,
            frame_complete: of_blob("_frame_complete_offset")?,
            code: pointer("_code_begin").or_else(|_| inside("_code_offset"))?,
            compile_id: of_blob("_compile_id")?,
            method: of_blob("_method")?,
            original_pc: of_blob("_orig_pc_offset")?,
            stubs: inside("_stub_offset")?,
            pcs,
            scopes,
            metadata,
            pc_size: size("PcDesc")?.max(1) as usize,
            pc_offset: field(&["PcDesc"], "_pc_offset")?,
            pc_scope: field(&["PcDesc"], "_scope_decode_offset")?,
        })
    }
}

pub(crate) struct MethodLayout {
    pub const_method: Field,
    /// The bytecode follows it.
    pub const_method_size: u64,
    pub constants: Field,
    pub flags: Field,
    pub code_size: Field,
    pub name_index: Field,
    pub signature_index: Field,
    /// The entries follow it.
    pub pool_size: u64,
    pub holder: Field,
    pub class_name: Field,
    pub source_index: SourceIndex,
    pub symbol_len: Field,
    pub symbol_body: u64,
}

pub(crate) enum SourceIndex {
    InPool(Field),
    InClass(Field),
}

impl MethodLayout {
    pub fn find() -> Found<Self> {
        let of_const = |name| field(&["ConstMethod"], name);
        let source = |owner| field(&[owner], "_source_file_name_index");
        let flags = of_const("_flags").or_else(|_| of_const("_flags._flags"))?;
        Ok(MethodLayout {
            const_method: field(&["Method"], "_constMethod")?,
            const_method_size: size("ConstMethod")?,
            constants: of_const("_constants")?,
            flags: Field { width: 1, ..flags },
            code_size: of_const("_code_size")?,
            name_index: of_const("_name_index")?,
            signature_index: of_const("_signature_index")?,
            pool_size: size("ConstantPool")?,
            holder: field(&["ConstantPool"], "_pool_holder")?,
            class_name: field(&["Klass"], "_name")?,
            source_index: (source("ConstantPool").map(SourceIndex::InPool))
                .or_else(|_| source("InstanceKlass").map(SourceIndex::InClass))?,
            symbol_len: field(&["Symbol"], "_length")?,
            symbol_body: field(&["Symbol"], "_body")?.offset,
        })
    }
}
