//! The headers of a Windows library.

use goblin::pe::header::{
    COFF_MACHINE_X86, COFF_MACHINE_X86_64, Header, SIZEOF_COFF_HEADER, SIZEOF_PE_MAGIC,
};
use goblin::pe::section_table::{IMAGE_SCN_MEM_EXECUTE, SIZEOF_SECTION_TABLE};

use super::relocations::Relocations;
use super::{Error, Library, Segment, little_endian, slice, span};
use nojump_formats::platform::Platform;

/// The limit that the PE format's specification gives for the Windows loader.
const MAX_SECTIONS: u16 = 96;

pub fn parse(file: &[u8]) -> Result<Library<'_>, Error> {
    let header = Header::parse(file).map_err(|_| Error::Damaged("PE header"))?;
    let coff = header.coff_header;
    let platform = match coff.machine {
        COFF_MACHINE_X86 => Platform::Windows,
        COFF_MACHINE_X86_64 => Platform::Windows64,
        _ => return Err(Error::Unsupported("it is not for an x86 processor")),
    };
    let optional = header.optional_header.ok_or(Error::Damaged("PE header"))?;

    let coff_start = header.dos_header.pe_pointer as usize;
    let coff_end = coff_start + SIZEOF_PE_MAGIC + SIZEOF_COFF_HEADER;
    let table_start = coff_end as u64 + u64::from(coff.size_of_optional_header);
    let table_size = u64::from(coff.number_of_sections) * SIZEOF_SECTION_TABLE as u64;
    let sections = slice(file, table_start, table_size)
        .filter(|_| coff.number_of_sections <= MAX_SECTIONS)
        .ok_or(Error::Damaged("section headers"))?;
    let headers = file.get(..coff_end).map(|bytes| Segment {
        rva: 0,
        bytes,
        executable: false,
    });
    let segments = sections
        .chunks_exact(SIZEOF_SECTION_TABLE)
        .map(|section| segment(file, section))
        .chain([headers]);
    let segments = segments
        .collect::<Option<_>>()
        .ok_or(Error::Damaged("sections"))?;
    let mut library = Library::new(platform, optional.windows_fields.image_base, segments);

    // The COFF header holds the time of linking.
    library.identity.push(coff_start..coff_end);
    let blocks = match optional.data_directories.get_base_relocation_table() {
        Some(table) if table.size > 0 => (library.bytes_at(table.virtual_address as usize))
            .and_then(|bytes| bytes.get(..table.size as usize))
            .ok_or(Error::Damaged("relocations"))?,
        _ => &[],
    };
    library.relocations = Relocations::Pe(blocks);
    Ok(library)
}

/// goblin's reader also looks up section names, and overflows on a damaged symbol count.
fn segment<'a>(file: &'a [u8], header: &[u8]) -> Option<Segment<'a>> {
    let [size, rva, stored_size, stored_at, flags] =
        [8, 12, 16, 20, 36].map(|field| little_endian(&header[field..][..4]));
    let stored = slice(file, stored_at, stored_size)?;
    // The file pads each section, and leaves out the zeros at its end.
    let bytes = slice(stored, 0, size)
        .filter(|_| size > 0)
        .unwrap_or(stored);
    Some(Segment {
        rva: span(rva, bytes.len() as u64, 0)?.start,
        bytes,
        executable: flags & u64::from(IMAGE_SCN_MEM_EXECUTE) != 0,
    })
}
