//! Pointers as the loader leaves them.

use std::ops::Range;

use goblin::elf::reloc::{R_386_32, R_386_NONE, R_386_RELATIVE};
use goblin::elf::sym::STT_OBJECT;
use memchr::memmem;

use super::symbols::Entry;
use super::{Library, little_endian, rva_of};

/// No system maps code this close to either end of the address space.
const UNMAPPED: u64 = 0x1_0000;

/// What a pointer-sized word of the library holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The address of this RVA.
    Inside(usize),
    /// What may be the address of a function elsewhere: an import or somebody's hook.
    Outside,
    Other,
}

pub enum Relocations<'a> {
    Applied,
    Elf(ElfTables<'a>),
    /// The blocks of the base relocation table.
    Pe(&'a [u8]),
}

pub struct ElfTables<'a> {
    pub rel: &'a [u8],
    pub rela: &'a [u8],
    pub relr: &'a [u8],
    /// The dynamic symbols, whose number the loader is never told.
    pub symbols: &'a [u8],
}

/// x86-64 gives the same numbers to the three kinds that matter here.
struct ElfRelocation {
    rva: usize,
    kind: u32,
    symbol: usize,
    /// None if it is stored in the relocated word.
    addend: Option<u64>,
}

impl Library<'_> {
    /// Up to `count` words from `rva` on: fewer where the segment ends.
    pub fn words(&self, rva: usize, count: usize) -> Vec<Word> {
        let width = self.platform.pointer_size();
        let stored = self
            .bytes_at(rva)
            .unwrap_or_default()
            .chunks_exact(width)
            .take(count);
        let Relocations::Elf(tables) = &self.relocations else {
            return stored
                .map(|word| self.classify(little_endian(word)))
                .collect();
        };
        let mut words = vec![Word::Other; stored.len()];
        self.visit_elf(tables, |relocation| {
            let offset = relocation.rva.wrapping_sub(rva);
            if offset < words.len() * width && offset.is_multiple_of(width) {
                words[offset / width] = self.apply(tables, &relocation);
            }
        });
        words
    }

    /// Where the library keeps pointers to `target`.
    pub fn pointers_to(&self, target: usize) -> Vec<usize> {
        let Relocations::Elf(tables) = &self.relocations else {
            let address = self.base.wrapping_add(target as u64);
            return self
                .find_data(&address.to_le_bytes()[..self.platform.pointer_size()])
                .collect();
        };
        let mut places = Vec::new();
        self.visit_elf(tables, |relocation| {
            if self.apply(tables, &relocation) == Word::Inside(target) {
                places.push(relocation.rva);
            }
        });
        places
    }

    /// Where `bytes` occur outside the code.
    pub fn find_data(&self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        self.data().flat_map(move |part| {
            memmem::find_iter(part.bytes, bytes).map(move |at| part.rva.saturating_add(at))
        })
    }

    /// For each byte of `range`, whether the loader rewrites it.
    pub fn relocated(&self, range: Range<usize>) -> Vec<bool> {
        let width = self.platform.pointer_size();
        let mut mask = vec![false; range.len()];
        let mut mark = |rva: usize, size: usize| {
            for byte in rva.max(range.start)..rva.saturating_add(size).min(range.end) {
                mask[byte - range.start] = true;
            }
        };
        match &self.relocations {
            Relocations::Applied => {}
            Relocations::Elf(tables) => {
                self.visit_elf(tables, |relocation| match relocation.kind {
                    R_386_NONE => {}
                    R_386_32 | R_386_RELATIVE => mark(relocation.rva, width),
                    _ => mark(relocation.rva, 4),
                })
            }
            Relocations::Pe(blocks) => visit_pe(blocks, |rva| mark(rva, width)),
        }
        mask
    }

    fn classify(&self, address: u64) -> Word {
        let mappable = (UNMAPPED..self.truncate(UNMAPPED.wrapping_neg())).contains(&address);
        match rva_of(address, self.base).filter(|&rva| self.bytes_at(rva).is_some()) {
            Some(rva) => Word::Inside(rva),
            None if mappable && self.is_loaded() => Word::Outside,
            None => Word::Other,
        }
    }

    fn truncate(&self, address: u64) -> u64 {
        address & u64::MAX >> (64 - 8 * self.platform.pointer_size())
    }

    fn apply(&self, tables: &ElfTables, relocation: &ElfRelocation) -> Word {
        let stored = || self.number_at(relocation.rva, self.platform.pointer_size());
        let size = Entry::size(self.platform);
        let symbol = || {
            tables
                .symbols
                .chunks_exact(size)
                .nth(relocation.symbol)
                .map(Entry::read)
        };
        let address = match (relocation.kind, relocation.addend.or_else(stored)) {
            (R_386_RELATIVE, Some(addend)) => addend,
            (R_386_32, Some(addend)) => match symbol() {
                Some(symbol) if symbol.defined => symbol.address.wrapping_add(addend),
                Some(symbol) if addend == 0 && symbol.kind != STT_OBJECT => return Word::Outside,
                _ => return Word::Other,
            },
            _ => return Word::Other,
        };
        rva_of(self.truncate(address), self.base).map_or(Word::Other, Word::Inside)
    }

    fn visit_elf(&self, tables: &ElfTables, mut visit: impl FnMut(ElfRelocation)) {
        let width = self.platform.pointer_size();
        let symbol_shift = if width == 8 { 32 } else { 8 };
        let mut emit = |address, info: u64, addend| {
            if let Some(rva) = rva_of(address, self.base) {
                let kind = (info & ((1 << symbol_shift) - 1)) as u32;
                visit(ElfRelocation {
                    rva,
                    kind,
                    symbol: (info >> symbol_shift) as usize,
                    addend,
                });
            }
        };
        for (table, fields) in [(tables.rel, 2), (tables.rela, 3)] {
            for entry in table.chunks_exact(fields * width) {
                let field = |index: usize| little_endian(&entry[index * width..][..width]);
                emit(field(0), field(1), (fields == 3).then(|| field(2)));
            }
        }
        // An even entry is an address. An odd one is a bitmap of the words that follow.
        let mut next = 0;
        for entry in tables.relr.chunks_exact(width).map(little_endian) {
            let (bitmap, words) = match entry & 1 {
                0 => {
                    next = entry;
                    (1, 1)
                }
                _ => (entry >> 1, 8 * width - 1),
            };
            for word in 0..words {
                if bitmap >> word & 1 == 1 {
                    emit(next, R_386_RELATIVE.into(), None);
                }
                next = next.wrapping_add(width as u64);
            }
        }
    }
}

/// A block is a page's RVA, the block's size, and a 4-bit kind and 12-bit offset per pointer.
fn visit_pe(mut blocks: &[u8], mut visit: impl FnMut(usize)) {
    while let Some(header) = blocks.get(..8) {
        let [page, size] = [&header[..4], &header[4..]].map(|field| little_endian(field) as usize);
        let Some(entries) = blocks.get(8..size) else {
            return;
        };
        // Kind 0 is padding.
        for entry in entries
            .chunks_exact(2)
            .map(little_endian)
            .filter(|entry| entry >> 12 != 0)
        {
            visit(page.saturating_add(entry as usize & 0xFFF));
        }
        blocks = &blocks[size..];
    }
}
