//! The BSP container: its header, and the bytes of the few lumps that are needed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bzip2::read::MultiBzDecoder;
use lzma_rust2::LzmaReader;

const MIB: u64 = 1 << 20;
const HEADER_SIZE: u64 = 1036;
const LUMP_COUNT: usize = 64;
const LZMA_HEADER_SIZE: usize = 17;
/// For one map's needed lumps together, stored and unpacked.
const MAX_HELD: u64 = 128 * MIB;
const MAX_UNPACKED_FILE: u64 = 1024 * MIB;

/// The lumps in use, by their place in the header.
#[derive(Clone, Copy, Debug)]
pub enum Lump {
    Entities = 0,
    Planes = 1,
    Vertexes = 3,
    Nodes = 5,
    Faces = 7,
    Leafs = 10,
    Edges = 12,
    SurfEdges = 13,
    Models = 14,
    LeafBrushes = 17,
    Brushes = 18,
    BrushSides = 19,
    DispInfo = 26,
    DispVerts = 33,
}

impl Lump {
    const ALL: [Self; 14] = [
        Self::Entities,
        Self::Planes,
        Self::Vertexes,
        Self::Nodes,
        Self::Faces,
        Self::Leafs,
        Self::Edges,
        Self::SurfEdges,
        Self::Models,
        Self::LeafBrushes,
        Self::Brushes,
        Self::BrushSides,
        Self::DispInfo,
        Self::DispVerts,
    ];

    /// Above what the map compilers of either game allow.
    fn max_size(self) -> u64 {
        match self {
            Self::DispVerts => 64 * MIB,
            _ => 16 * MIB,
        }
    }
}

/// Little-endian fields of a record whose size has been checked.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl Record<'_> {
    fn bytes<const N: usize>(self, at: usize) -> [u8; N] {
        *self.0[at..].first_chunk().expect("a field of the record")
    }

    pub fn u16(self, at: usize) -> usize {
        u16::from_le_bytes(self.bytes(at)).into()
    }

    pub fn u32(self, at: usize) -> u32 {
        u32::from_le_bytes(self.bytes(at))
    }
}

struct Entry {
    offset: u64,
    length: u64,
    version: u32,
    compressed: bool,
}

enum Source {
    File(File),
    /// A bzip2 stream cannot seek, so the needed lumps are kept as they pass.
    Kept(Vec<Vec<u8>>),
}

pub struct Bsp {
    entries: Vec<Entry>,
    source: Source,
    held: u64,
}

impl Bsp {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a named pipe would wait for ever.
        ensure!(path.metadata()?.is_file(), "not a regular file");
        let mut file = File::open(path)?;
        let header = read_up_to(&mut file, HEADER_SIZE)?;
        if header.starts_with(b"BZh") {
            file.rewind()?;
            return Self::from_stream(MultiBzDecoder::new(file));
        }
        let entries = parse_header(&header)?;
        check_complete(&entries, file.metadata()?.len())?;
        Ok(Self {
            entries,
            source: Source::File(file),
            held: 0,
        })
    }

    fn from_stream(mut stream: impl Read) -> Result<Self> {
        const BROKEN: &str = "cannot unpack the bzip2 data";
        let entries = parse_header(&read_up_to(&mut stream, HEADER_SIZE).context(BROKEN)?)?;
        let end = end_of(&entries);
        ensure!(
            end <= MAX_UNPACKED_FILE,
            "would unpack to {end} bytes, over the limit of {} MiB",
            MAX_UNPACKED_FILE / MIB
        );
        let mut order = Lump::ALL;
        order.sort_by_key(|&lump| entries[lump as usize].offset);
        let mut kept = vec![Vec::new(); LUMP_COUNT];
        let (mut position, mut held) = (HEADER_SIZE, 0);
        for lump in order {
            let entry = &entries[lump as usize];
            if entry.length == 0 {
                continue;
            }
            reserve(&mut held, lump, entry.length)?;
            let gap = entry.offset.checked_sub(position);
            let gap = gap.with_context(|| format!("the {lump:?} lump overlaps other data"))?;
            position += skip(&mut stream, gap).context(BROKEN)?;
            kept[lump as usize] = read_up_to(&mut stream, entry.length).context(BROKEN)?;
            position += kept[lump as usize].len() as u64;
        }
        // Reading past the last lump makes the decoder test its checksums.
        position += skip(&mut stream, end.saturating_sub(position) + MIB).context(BROKEN)?;
        check_complete(&entries, position)?;
        Ok(Self {
            entries,
            source: Source::Kept(kept),
            held,
        })
    }

    pub fn version_of(&self, lump: Lump) -> u32 {
        self.entries[lump as usize].version
    }

    /// Hands over a lump's unpacked bytes. Each lump can be taken once.
    pub fn take(&mut self, lump: Lump) -> Result<Vec<u8>> {
        let entry = &self.entries[lump as usize];
        let stored = match &mut self.source {
            Source::Kept(kept) => std::mem::take(&mut kept[lump as usize]),
            Source::File(file) => {
                reserve(&mut self.held, lump, entry.length)?;
                file.seek(SeekFrom::Start(entry.offset))?;
                read_up_to(file, entry.length)?
            }
        };
        if !(entry.compressed && stored.starts_with(b"LZMA")) {
            return Ok(stored);
        }
        let broken = || format!("cannot unpack the {lump:?} lump's LZMA data");
        let (header, data) = stored
            .split_at_checked(LZMA_HEADER_SIZE)
            .with_context(broken)?;
        let (size, dictionary) = (Record(header).u32(4), Record(header).u32(13));
        reserve(&mut self.held, lump, size.into())?;
        // No match reaches back further than the data is long, whatever the header asks for.
        let dictionary = dictionary.min(size).max(4096);
        let unpacked = LzmaReader::new_with_props(data, size.into(), header[12], dictionary, None)
            .and_then(|reader| read_up_to(reader, size.into()))
            .with_context(broken)?;
        ensure!(unpacked.len() == size as usize, "{}", broken());
        Ok(unpacked)
    }
}

fn parse_header(header: &[u8]) -> Result<Vec<Entry>> {
    ensure!(
        header.starts_with(b"VBSP"),
        "not a Source engine map: it does not begin with VBSP"
    );
    ensure!(
        header.len() as u64 == HEADER_SIZE,
        "cut short inside its header"
    );
    let version = Record(header).u32(4);
    if !(19..=21).contains(&version) {
        bail!("BSP version {version} is not one of CS:S or CS:GO (19 to 21)");
    }
    let entries = header[8..]
        .chunks_exact(16)
        .map(Record)
        .map(|record| Entry {
            offset: record.u32(0).into(),
            length: record.u32(4).into(),
            version: record.u32(8),
            compressed: record.u32(12) != 0,
        });
    Ok(entries.collect())
}

fn end_of(entries: &[Entry]) -> u64 {
    let present = entries.iter().filter(|entry| entry.length > 0);
    present
        .map(|entry| entry.offset + entry.length)
        .max()
        .unwrap_or(0)
}

fn check_complete(entries: &[Entry], size: u64) -> Result<()> {
    let end = end_of(entries);
    ensure!(
        end <= size,
        "cut short: its header describes {end} bytes, but it has {size}"
    );
    Ok(())
}

fn reserve(held: &mut u64, lump: Lump, size: u64) -> Result<()> {
    ensure!(
        size <= lump.max_size(),
        "the {lump:?} lump has {size} bytes, over the limit of {} MiB",
        lump.max_size() / MIB
    );
    *held += size;
    ensure!(
        *held <= MAX_HELD,
        "its geometry is over the limit of {} MiB",
        MAX_HELD / MIB
    );
    Ok(())
}

fn read_up_to(reader: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn skip(reader: impl Read, length: u64) -> io::Result<u64> {
    io::copy(&mut reader.take(length), &mut io::sink())
}
