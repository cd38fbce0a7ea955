//! The headers of a Linux library. goblin's whole-file parser would read every symbol's name.

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::dynamic::{DT_REL, DT_RELA, DT_RELASZ, DT_RELSZ, DT_SYMTAB};
use goblin::elf::header::{EM_386, EM_X86_64, ET_DYN};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD, PT_NOTE};
use goblin::elf::section_header::{SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader};

use super::relocations::{ElfTables, Relocations};
use super::symbols::SymbolTable;
use super::{Error, Library, Segment, little_endian, rva_of, slice, span};
use nojump_formats::platform::Platform;

const DT_RELRSZ: u64 = 35;
const DT_RELR: u64 = 36;
const PAGE_SIZE: u64 = 4096;
/// Linkers write about ten, and every read searches them.
const MAX_PROGRAM_HEADERS: u16 = 64;

pub fn parse(file: &[u8]) -> Result<Library<'_>, Error> {
    let header = Elf::parse_header(file).map_err(|_| Error::Damaged("ELF header"))?;
    let (platform, container) = match (header.e_machine, header.container()) {
        (EM_386, Ok(container @ Container::Little)) => (Platform::Linux, container),
        (EM_X86_64, Ok(container @ Container::Big)) => (Platform::Linux64, container),
        _ => return Err(Error::Unsupported("it is not for an x86 processor")),
    };
    if header.e_type != ET_DYN {
        return Err(Error::Unsupported("it is not a shared object"));
    }
    let context = Ctx::new(container, Endian::Little);
    let table_size = u64::from(header.e_phnum) * ProgramHeader::size(context) as u64;
    let programs = slice(file, header.e_phoff, table_size)
        .filter(|_| header.e_phnum <= MAX_PROGRAM_HEADERS)
        .and_then(|table| ProgramHeader::parse(table, 0, header.e_phnum.into(), context).ok())
        .ok_or(Error::Damaged("program headers"))?;
    let of_type = |kind| {
        programs
            .iter()
            .filter(move |program| program.p_type == kind)
    };

    let lowest = of_type(PT_LOAD).map(|load| load.p_vaddr).min();
    let base = lowest.ok_or(Error::Damaged("segments"))? / PAGE_SIZE * PAGE_SIZE;
    let segments = of_type(PT_LOAD).map(|load| {
        Some(Segment {
            rva: span(load.p_vaddr, load.p_filesz, base)?.start,
            bytes: slice(file, load.p_offset, load.p_filesz)?,
            executable: load.is_executable(),
        })
    });
    let segments = segments
        .collect::<Option<_>>()
        .ok_or(Error::Damaged("segments"))?;
    let mut library = Library::new(platform, base, segments);

    // The build ID is a note.
    let notes = of_type(PT_NOTE).map(|note| span(note.p_vaddr, note.p_filesz, base));
    library.identity = notes
        .chain([span(header.e_phoff, table_size, 0)])
        .flatten()
        .collect();

    let tables = of_type(PT_DYNAMIC).next().and_then(|dynamic| {
        relocation_tables(&library, slice(file, dynamic.p_offset, dynamic.p_filesz)?)
    });
    library.relocations = Relocations::Elf(tables.ok_or(Error::Damaged("relocations"))?);

    let sections = sections(file, &header, context).ok_or(Error::Damaged("section headers"))?;
    library.symbols = symbol_table(file, &sections).ok_or(Error::Damaged("symbol table"))?;
    let code = sections.iter().filter(|section| section.is_executable());
    let code = code.filter_map(|section| span(section.sh_addr, section.sh_size, base));
    if let Some(text) = code.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
        library.text = text;
    }
    Ok(library)
}

fn sections(file: &[u8], header: &Header, context: Ctx) -> Option<Vec<SectionHeader>> {
    if header.e_shnum == 0 {
        return Some(Vec::new());
    }
    let size = u64::from(header.e_shnum) * SectionHeader::size(context) as u64;
    slice(file, header.e_shoff, size)?;
    SectionHeader::parse(
        file,
        header.e_shoff as usize,
        header.e_shnum.into(),
        context,
    )
    .ok()
}

/// `.symtab`, which has the hidden symbols too, or else the exported ones.
fn symbol_table<'a>(file: &'a [u8], sections: &[SectionHeader]) -> Option<SymbolTable<'a>> {
    let of_type = |kind| sections.iter().find(|section| section.sh_type == kind);
    let Some(table) = of_type(SHT_SYMTAB).or_else(|| of_type(SHT_DYNSYM)) else {
        return Some(SymbolTable::default());
    };
    let names = sections.get(table.sh_link as usize)?;
    Some(SymbolTable {
        entries: slice(file, table.sh_offset, table.sh_size)?,
        names: slice(file, names.sh_offset, names.sh_size)?,
    })
}

fn relocation_tables<'a>(library: &Library<'a>, dynamic: &[u8]) -> Option<ElfTables<'a>> {
    let width = library.platform.pointer_size();
    let value = |wanted| {
        (dynamic.chunks_exact(2 * width))
            .map(|entry| {
                (
                    little_endian(&entry[..width]),
                    little_endian(&entry[width..]),
                )
            })
            .take_while(|&(tag, _)| tag != 0)
            .find_map(|(tag, value)| (tag == wanted).then_some(value))
    };
    let bytes_at = |address| library.bytes_at(rva_of(address, library.base)?);
    let table = |start, size| match (value(start), value(size)) {
        (Some(address), Some(size @ 1..)) => slice(bytes_at(address)?, 0, size),
        _ => Some(&[][..]),
    };
    Some(ElfTables {
        rel: table(DT_REL, DT_RELSZ)?,
        rela: table(DT_RELA, DT_RELASZ)?,
        relr: table(DT_RELR, DT_RELRSZ)?,
        symbols: value(DT_SYMTAB).and_then(bytes_at).unwrap_or_default(),
    })
}
