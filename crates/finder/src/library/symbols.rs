//! ELF symbols, read in place. A name is only touched when it is asked for.

use std::ffi::CStr;

use goblin::elf::sym::{STT_FUNC, STT_TLS, st_type};

use super::{Library, little_endian, rva_of};
use nojump_formats::platform::Platform;

#[derive(Default)]
pub struct SymbolTable<'a> {
    pub entries: &'a [u8],
    pub names: &'a [u8],
}

/// An `Elf32_Sym` or `Elf64_Sym`.
pub struct Entry {
    name: usize,
    pub address: u64,
    size: u64,
    pub kind: u8,
    pub defined: bool,
}

impl Entry {
    pub const fn size(platform: Platform) -> usize {
        8 + 2 * platform.pointer_size()
    }

    #[inline]
    pub fn read(bytes: &[u8]) -> Self {
        let (address, size, info) = match bytes.len() {
            16 => (4..8, 8..12, 12),
            _ => (8..16, 16..24, 4),
        };
        Self {
            name: little_endian(&bytes[..4]) as usize,
            address: little_endian(&bytes[address]),
            size: little_endian(&bytes[size]),
            kind: st_type(bytes[info]),
            defined: bytes[info + 2..info + 4] != [0, 0],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub rva: usize,
    pub size: u64,
    pub is_function: bool,
    /// The string table from this symbol's name on.
    names: &'a [u8],
}

impl<'a> Symbol<'a> {
    pub fn name(&self) -> Option<&'a str> {
        CStr::from_bytes_until_nul(self.names).ok()?.to_str().ok()
    }

    #[inline]
    fn is_named(&self, name: &str) -> bool {
        self.names.get(name.len()) == Some(&0) && self.names.starts_with(name.as_bytes())
    }
}

impl<'a> Library<'a> {
    /// Every symbol that the library defines. Only an ELF file has any.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'a>> {
        let entries = self
            .symbols
            .entries
            .chunks_exact(Entry::size(self.platform));
        entries
            .map(Entry::read)
            .filter(|entry| entry.defined && entry.kind != STT_TLS)
            .filter_map(|entry| {
                Some(Symbol {
                    rva: rva_of(entry.address, self.base)?,
                    size: entry.size,
                    is_function: entry.kind == STT_FUNC,
                    names: self.symbols.names.get(entry.name..)?,
                })
            })
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol<'a>> {
        self.symbols().find(|symbol| symbol.is_named(name))
    }

    pub fn function_at(&self, rva: usize) -> Option<Symbol<'a>> {
        self.symbols()
            .find(|symbol| symbol.rva == rva && symbol.is_function)
    }
}
