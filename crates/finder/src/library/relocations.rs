//! Pointers as the loader leaves them.

use object::elf::{R_386_32, R_386_RELATIVE};
use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{
    File, Object, ObjectSymbol, ObjectSymbolTable, Relocation, RelocationFlags, RelocationTarget,
    SymbolKind,
};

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

impl Library<'_> {
    /// Up to `count` words from `rva` on: fewer where the segment ends.
    pub fn words(&self, rva: usize, count: usize) -> Vec<Word> {
        let width = self.platform.pointer_size();
        let stored = self
            .bytes_at(rva)
            .unwrap_or_default()
            .chunks_exact(width)
            .take(count);
        if self.elf().is_none() {
            return Vec::from_iter(stored.map(|word| self.classify(little_endian(word))));
        }
        let mut words = vec![Word::Other; stored.len()];
        self.visit_relocations(|place, relocation| {
            let offset = place.wrapping_sub(rva);
            if offset < words.len() * width && offset.is_multiple_of(width) {
                words[offset / width] = self.apply(place, relocation).unwrap_or(Word::Other);
            }
        });
        words
    }

    /// Where the library keeps pointers to `target`.
    pub fn pointers_to(&self, target: usize) -> Vec<usize> {
        if self.elf().is_none() {
            let address = self.base.wrapping_add(target as u64).to_le_bytes();
            return self.find_data(&address[..self.platform.pointer_size()]);
        }
        let mut places = Vec::new();
        self.visit_relocations(|place, relocation| {
            // Code that is not position-independent has most of a library's relocations.
            if !self.is_text(place) && self.apply(place, relocation) == Some(Word::Inside(target)) {
                places.push(place);
            }
        });
        places
    }

    /// A running image may come without its data, so the gaps between segments count as inside.
    fn classify(&self, address: u64) -> Word {
        let mappable = (UNMAPPED..self.truncate(UNMAPPED.wrapping_neg())).contains(&address);
        let is_inside = |&rva: &usize| {
            (self.segments.iter()).any(|segment| rva < segment.rva + segment.bytes.len())
        };
        match rva_of(address, self.base).filter(is_inside) {
            Some(rva) => Word::Inside(rva),
            None if mappable && self.file.is_none() => Word::Outside,
            None => Word::Other,
        }
    }

    fn truncate(&self, address: u64) -> u64 {
        address & u64::MAX >> (64 - 8 * self.platform.pointer_size())
    }

    /// The pointer that an ELF relocation leaves at `place`, if it leaves one.
    fn apply(&self, place: usize, relocation: Option<&Relocation>) -> Option<Word> {
        let addend = match relocation.filter(|relocation| !relocation.has_implicit_addend()) {
            Some(relocation) => relocation.addend() as u64,
            None => self.number_at(place, self.platform.pointer_size())?,
        };
        // x86-64 gives the same numbers to these two kinds.
        let is_of_kind = |it: &Relocation, r_type| it.flags() == RelocationFlags::Elf { r_type };
        let origin = match relocation.filter(|it| !is_of_kind(it, R_386_RELATIVE)) {
            None => 0,
            Some(it)
                if is_of_kind(it, R_386_32)
                    && let RelocationTarget::Symbol(index) = it.target() =>
            {
                let symbols = self.elf()?.dynamic_symbol_table()?;
                let symbol = symbols.symbol_by_index(index).ok()?;
                if symbol.is_undefined() {
                    let is_function = addend == 0 && symbol.kind() != SymbolKind::Data;
                    return is_function.then_some(Word::Outside);
                }
                symbol.address()
            }
            _ => return None,
        };
        rva_of(self.truncate(origin.wrapping_add(addend)), 0).map(Word::Inside)
    }

    /// Visits each place that the loader rewrites in an ELF file. With no `Relocation`, it adds the load base.
    fn visit_relocations(&self, mut visit: impl FnMut(usize, Option<&Relocation>)) {
        let Some(file) = &self.file else { return };
        let mut visit = |address, relocation: Option<&_>| {
            rva_of(address, 0).inspect(|&place| visit(place, relocation));
        };
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            visit(address, Some(&relocation));
        }
        let visit = |address| visit(address, None);
        match file {
            File::Elf32(file) => packed_relocations(file).for_each(visit),
            File::Elf64(file) => packed_relocations(file).for_each(visit),
            _ => {}
        }
    }
}

fn packed_relocations<Elf: FileHeader>(file: &ElfFile<Elf>) -> impl Iterator<Item = u64> {
    let sections = file.elf_section_table().iter();
    let tables = sections.filter_map(|section| section.relr(file.endian(), file.data()).ok()?);
    tables.flatten().map(Into::into)
}
