//! A server library, from its file or from memory, addressed by RVA: the offset from its load base.
//!
//! Nothing is copied or indexed, so a question costs only the pages that answer it.

mod relocations;

use std::ops::Range;

use memchr::memmem;
use nojump_formats::platform::Platform;
use object::{
    Architecture, BinaryFormat, File, Object, ObjectKind, ObjectSection, ObjectSegment,
    ObjectSymbol, SectionKind, SymbolKind,
};
pub use relocations::Word;

/// No image is larger, so that an RVA plus a small size fits a 32-bit `usize`.
const MAX_IMAGE_SIZE: u64 = 1 << 31;
/// Linkers write a few dozen sections and fewer segments, and searches go through them all.
const MAX_SECTIONS: usize = 256;
/// Enough for an ELF file's program headers and build ID.
const ELF_HEADER_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Error {
    #[error("not a library: it is neither an ELF (.so) nor a PE (.dll) file")]
    Foreign,
    #[error("not a server library: {0}")]
    Unsupported(&'static str),
    #[error("truncated or damaged: {0}")]
    Damaged(String),
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub rva: usize,
    pub bytes: &'a [u8],
    pub executable: bool,
}

impl<'a> Segment<'a> {
    fn tail(&self, rva: usize) -> Option<&'a [u8]> {
        let tail = self.bytes.get(rva.checked_sub(self.rva)?..)?;
        (!tail.is_empty()).then_some(tail)
    }
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub rva: usize,
    pub size: u64,
    pub is_function: bool,
    pub name: &'a str,
}

pub struct Library<'a> {
    pub platform: Platform,
    /// The address of RVA 0: where the library is loaded, or where its file would like to be.
    pub base: u64,
    pub segments: Vec<Segment<'a>>,
    /// Where functions can be. Older linkers put constants in the executable segment too.
    text: Range<usize>,
    /// The file's first bytes, which differ between builds and which loading leaves alone.
    headers: &'a [u8],
    /// None in a running image, which other hooks may have patched.
    file: Option<File<'a>>,
}

impl<'a> Library<'a> {
    /// Reads the headers of an ELF or PE file.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if !bytes.starts_with(b"\x7FELF") && !bytes.starts_with(b"MZ") {
            return Err(Error::Foreign);
        }
        let file = File::parse(bytes)?;
        if ![Architecture::I386, Architecture::X86_64].contains(&file.architecture()) {
            return Err(Error::Unsupported("it is not for an x86 processor"));
        }
        if file.kind() != ObjectKind::Dynamic {
            return Err(Error::Unsupported("it is not a shared library"));
        }
        if file.sections().count().max(file.segments().count()) > MAX_SECTIONS {
            return Err(Error::Unsupported("it has too many sections"));
        }
        let base = file.relative_address_base();
        let mut segments = Vec::new();
        for segment in file.segments() {
            let bytes = segment.data()?;
            let place = span(segment.address(), bytes.len() as u64, base)
                .ok_or(Error::Damaged("its segments are out of range".into()))?;
            segments.push(Segment {
                rva: place.start,
                bytes,
                executable: segment.permissions().executable(),
            });
        }
        let code = file.sections().filter(|it| it.kind() == SectionKind::Text);
        let text = code
            .filter_map(|section| span(section.address(), section.size(), base))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        // The COFF header holds the time of linking. Windows rewrites the one after it.
        let coff_end = |start: u32| start as usize + 4 + size_of::<object::pe::ImageFileHeader>();
        let headers = match &file {
            File::Pe32(file) => coff_end(file.dos_header().nt_headers_offset()),
            File::Pe64(file) => coff_end(file.dos_header().nt_headers_offset()),
            _ => ELF_HEADER_BYTES,
        };
        Ok(Self {
            platform: Platform::new(file.format() == BinaryFormat::Pe, file.is_64()),
            base,
            segments,
            text: text.unwrap_or(0..usize::MAX),
            headers: bytes.get(..headers).unwrap_or(bytes),
            file: Some(file),
        })
    }

    /// A library that is loaded at `base`. Of its data, only the vtable is needed.
    pub fn from_memory(platform: Platform, base: usize, segments: Vec<Segment<'a>>) -> Self {
        Self {
            platform,
            base: base as u64,
            segments,
            text: 0..usize::MAX,
            headers: &[],
            file: None,
        }
    }

    /// The bytes from `rva` to the end of its segment.
    pub fn bytes_at(&self, rva: usize) -> Option<&'a [u8]> {
        self.segments.iter().find_map(|segment| segment.tail(rva))
    }

    /// The bytes from `rva` to the end of its executable segment.
    pub fn code_at(&self, rva: usize) -> Option<&'a [u8]> {
        let mut code = self.segments.iter().filter(|segment| segment.executable);
        code.find_map(|segment| segment.tail(rva))
    }

    /// Whether a function could start at `rva`.
    pub fn is_text(&self, rva: usize) -> bool {
        self.text.contains(&rva) && self.code_at(rva).is_some()
    }

    /// Where `bytes` occur in a file, outside its code.
    pub fn find_data(&self, bytes: &[u8]) -> Vec<usize> {
        let sections = self.file.iter().flat_map(|file| file.sections());
        let data = sections.filter(|it| it.kind() != SectionKind::Text && it.address() != 0);
        data.filter_map(|it| Some((rva_of(it.address(), self.base)?, it.data().ok()?)))
            .flat_map(move |(rva, data)| memmem::find_iter(data, bytes).map(move |at| rva + at))
            .collect()
    }

    /// The little-endian number of `size` bytes at `rva`, before any relocation.
    pub fn number_at(&self, rva: usize, size: usize) -> Option<u64> {
        self.bytes_at(rva)?.get(..size).map(little_endian)
    }

    /// Whether the headers in `memory`, as far as it includes them, are this file's.
    pub fn has_headers_of(&self, memory: &Library) -> bool {
        let theirs = memory.bytes_at(0).unwrap_or_default();
        self.platform == memory.platform && self.headers.iter().zip(theirs).all(|(a, b)| a == b)
    }

    /// The symbols whose place and size are `wanted`. Reading a name costs more than that test.
    ///
    /// They come from an ELF file's `.symtab`, which has the hidden ones too, or else its exports.
    pub fn symbols(&self, wanted: impl Fn(usize, u64) -> bool) -> impl Iterator<Item = Symbol<'a>> {
        let symbols = self.elf().map(|file| match file.symbol_table() {
            Some(_) => file.symbols(),
            None => file.dynamic_symbols(),
        });
        symbols.into_iter().flatten().filter_map(move |symbol| {
            let size = symbol.size();
            let rva = rva_of(symbol.address(), 0).filter(|&rva| wanted(rva, size))?;
            symbol.is_definition().then_some(Symbol {
                rva,
                size,
                is_function: symbol.kind() == SymbolKind::Text,
                name: symbol.name().ok()?,
            })
        })
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol<'a>> {
        self.symbols(|_, _| true).find(|symbol| symbol.name == name)
    }

    pub fn function_at(&self, rva: usize) -> Option<Symbol<'a>> {
        (self.symbols(|start, _| start == rva)).find(|symbol| symbol.is_function)
    }

    fn elf(&self) -> Option<&File<'a>> {
        self.file.as_ref().filter(|_| !self.platform.is_windows())
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter().rev()).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn rva_of(address: u64, base: u64) -> Option<usize> {
    let rva = address.checked_sub(base)?;
    (rva < MAX_IMAGE_SIZE).then_some(rva as usize)
}

/// The RVAs of `size` bytes at `address`.
fn span(address: u64, size: u64, base: u64) -> Option<Range<usize>> {
    Some(rva_of(address, base)?..rva_of(address.checked_add(size)?, base)?)
}
