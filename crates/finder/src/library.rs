//! A server library, from its file or from memory, addressed by RVA: the offset from its load base.
//!
//! Nothing is copied or indexed, so a question costs only the pages that answer it.

mod elf;
mod pe;
mod relocations;
mod symbols;

use std::ops::Range;

use nojump_formats::platform::Platform;
use relocations::Relocations;
pub use relocations::Word;
pub use symbols::Symbol;
use symbols::SymbolTable;

/// No image is larger, so that an RVA plus a small size fits a 32-bit `usize`.
const MAX_IMAGE_SIZE: u64 = 1 << 31;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Error {
    #[error("not a library: it is neither an ELF (.so) nor a PE (.dll) file")]
    Foreign,
    #[error("not a server library: {0}")]
    Unsupported(&'static str),
    #[error("truncated or damaged: cannot read its {0}")]
    Damaged(&'static str),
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

pub struct Library<'a> {
    platform: Platform,
    base: u64,
    segments: Vec<Segment<'a>>,
    /// Where functions can be. Older linkers put constants in the executable segment too.
    text: Range<usize>,
    /// Headers that differ between builds and that loading leaves alone.
    identity: Vec<Range<usize>>,
    symbols: SymbolTable<'a>,
    relocations: Relocations<'a>,
}

impl<'a> Library<'a> {
    /// Reads the headers of an ELF or PE file.
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        match file {
            [0x7F, b'E', b'L', b'F', ..] => elf::parse(file),
            [b'M', b'Z', ..] => pe::parse(file),
            _ => Err(Error::Foreign),
        }
    }

    /// A library that is loaded at `base`.
    pub fn from_memory(platform: Platform, base: usize, segments: Vec<Segment<'a>>) -> Self {
        Self::new(platform, base as u64, segments)
    }

    fn new(platform: Platform, base: u64, segments: Vec<Segment<'a>>) -> Self {
        Self {
            platform,
            base,
            segments,
            text: 0..usize::MAX,
            identity: Vec::new(),
            symbols: SymbolTable::default(),
            relocations: Relocations::Applied,
        }
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    /// The address of RVA 0: where the library is loaded, or where its file would like to be.
    pub fn base(&self) -> u64 {
        self.base
    }

    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// Whether this is a running image, which other hooks may have patched.
    pub fn is_loaded(&self) -> bool {
        matches!(self.relocations, Relocations::Applied)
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

    /// The parts of the image that can hold constants and variables.
    pub fn data(&self) -> impl Iterator<Item = Segment<'a>> {
        self.segments.iter().flat_map(|segment| {
            let length = segment.bytes.len();
            let offset = |rva: usize| rva.saturating_sub(segment.rva).min(length);
            let code = match segment.executable {
                true => offset(self.text.start)..offset(self.text.end),
                false => 0..0,
            };
            [0..code.start, code.end..length].map(|part| Segment {
                rva: segment.rva.saturating_add(part.start),
                bytes: &segment.bytes[part],
                executable: false,
            })
        })
    }

    /// The little-endian number of `size` bytes at `rva`, before any relocation.
    pub fn number_at(&self, rva: usize, size: usize) -> Option<u64> {
        self.bytes_at(rva)?.get(..size).map(little_endian)
    }

    /// Whether the headers in `memory`, as far as it includes them, are this file's.
    pub fn has_headers_of(&self, memory: &Library) -> bool {
        self.platform == memory.platform
            && self.identity.iter().all(|range| {
                let ours = self.bytes_at(range.start);
                let theirs = memory.bytes_at(range.start);
                ours.zip(theirs).is_none_or(|(ours, theirs)| {
                    ours.iter()
                        .zip(theirs)
                        .take(range.len())
                        .all(|(a, b)| a == b)
                })
            })
    }
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => (bytes.iter().rev()).fold(0, |number, &byte| number << 8 | u64::from(byte)),
    }
}

fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let tail = bytes.get(usize::try_from(offset).ok()?..)?;
    tail.get(..usize::try_from(size).ok()?)
}

#[inline]
fn rva_of(address: u64, base: u64) -> Option<usize> {
    let rva = address.checked_sub(base)?;
    (rva < MAX_IMAGE_SIZE).then_some(rva as usize)
}

/// The RVAs of `size` bytes at `address`.
fn span(address: u64, size: u64, base: u64) -> Option<Range<usize>> {
    Some(rva_of(address, base)?..rva_of(address.checked_add(size)?, base)?)
}
