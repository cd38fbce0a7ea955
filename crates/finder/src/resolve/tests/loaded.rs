//! A library in a running server, among other hooks.

use object::read::pe::{ImageNtHeaders, PeFile};
use object::{File, Object};

use super::*;
use crate::library::{Segment, Word};

const BASE: usize = 0x5000_0000;
const ELSEWHERE: usize = 0x7000_0000;

/// A copy of a file's segments, relocated to `BASE`.
pub struct Image {
    platform: Platform,
    segments: Vec<(usize, Vec<u8>, bool)>,
}

fn relocated_places(bytes: &[u8]) -> Vec<usize> {
    fn in_pe<Pe: ImageNtHeaders>(file: &PeFile<Pe>) -> Vec<usize> {
        let blocks = file
            .data_directories()
            .relocation_blocks(file.data(), &file.section_table());
        let places = blocks.unwrap().unwrap().flatten().flatten();
        places.map(|it| it.virtual_address as usize).collect()
    }
    match File::parse(bytes).unwrap() {
        File::Pe32(file) => in_pe(&file),
        File::Pe64(file) => in_pe(&file),
        elf => Vec::from_iter(elf.dynamic_relocations().unwrap().map(|it| it.0 as usize)),
    }
}

impl Image {
    pub fn load(bytes: &[u8]) -> Self {
        let file = Library::parse(bytes).unwrap();
        let copies = file
            .segments
            .iter()
            .map(|segment| (segment.rva, segment.bytes.to_vec(), segment.executable));
        let mut image = Self {
            platform: file.platform,
            segments: copies.collect(),
        };
        for rva in relocated_places(bytes) {
            match file.words(rva, 1)[..] {
                [Word::Inside(target)] => image.point(rva, BASE + target),
                _ => image.point(rva, ELSEWHERE),
            }
        }
        image
    }

    pub fn library(&self) -> Library<'_> {
        let segments = self
            .segments
            .iter()
            .map(|&(rva, ref bytes, executable)| Segment {
                rva,
                bytes,
                executable,
            });
        Library::from_memory(self.platform, BASE, segments.collect())
    }

    fn write(&mut self, rva: usize, new: &[u8]) {
        let mut segments = self.segments.iter_mut();
        let (start, bytes, _) = segments
            .find(|(start, bytes, _)| (*start..start + bytes.len()).contains(&rva))
            .unwrap();
        bytes[rva - *start..][..new.len()].copy_from_slice(new);
    }

    fn point(&mut self, rva: usize, address: usize) {
        self.write(
            rva,
            &(address as u64).to_le_bytes()[..self.platform.pointer_size()],
        );
    }
}

struct Server {
    file: Vec<u8>,
    image: Image,
    vtable: usize,
}

impl Server {
    fn start(platform: Platform, flags: &str) -> Self {
        let file = build(platform, flags);
        let library = Library::parse(&file).unwrap();
        let (image, vtable) = (Image::load(&file), movement_class(&library).unwrap().vtable);
        Self {
            file,
            image,
            vtable,
        }
    }

    fn hook(&mut self, slot: usize) {
        self.image.point(
            self.vtable + slot * self.image.platform.pointer_size(),
            ELSEWHERE,
        );
    }

    fn resolve(&self, file: Option<&[u8]>) -> Result<Resolution, String> {
        resolve_loaded(
            &mut gamedata(self.image.platform, &[], &[]),
            file,
            &self.image.library(),
            self.vtable,
        )
    }
}

#[test]
fn hooks_detours_and_relocations_change_nothing() {
    for (platform, flags) in Platform::ALL
        .map(|platform| (platform, "-DTRACE=2"))
        .into_iter()
        .chain([(Platform::Linux, "-DTRACE=2 -fno-pic")])
    {
        let mut server = Server::start(platform, flags);
        let expected = resolve_with(&server.file, &[], &[]);
        slots(platform)
            .into_iter()
            .for_each(|slot| server.hook(slot));
        for candidates in [
            &expected.candidates[StepMove],
            &expected.candidates[TryPlayerMove],
        ] {
            server
                .image
                .write(candidates[0].rva.unwrap(), &[0xE9, 0, 0, 0, 0x20]);
        }
        assert_eq!(server.resolve(Some(&server.file)).unwrap(), expected);
    }
}

#[test]
fn a_missing_or_replaced_file_leaves_memory() {
    for platform in Platform::ALL {
        let server = Server::start(platform, "");
        let step_move = resolve_with(&server.file, &[], &[]).candidates[StepMove][0].rva;
        let update = build(platform, "-DSHIFT -DOLD");
        for file in [
            None,
            Some(&update[..]),
            Some(&server.file[..900]),
            Some(b"text"),
        ] {
            let found = server.resolve(file).unwrap();
            assert!(found.notes[0].contains("only memory was searched"));
            assert!(!found.before_2025);
            assert!(
                matches!(found.candidates[StepMove][..], [Candidate { rva, repair: None, .. }] if rva == step_move)
            );
            assert_eq!(
                slots_of(&found.candidates[TryPlayerMove]),
                [slots(platform)[1]]
            );
        }
    }
}

#[test]
fn a_file_with_the_same_vtable_but_other_headers_is_not_trusted() {
    for platform in Platform::ALL {
        let mut server = Server::start(platform, "");
        let header_page = (0, server.file[..0x200].to_vec(), false);
        server.image.segments.insert(0, header_page);
        assert_eq!(
            server.resolve(Some(&server.file)).unwrap(),
            resolve_with(&server.file, &[], &[])
        );
        server.image.write(0x80, &[0x90; 4]);
        let notes = server.resolve(Some(&server.file)).unwrap().notes;
        assert!(notes[0].contains("not what is loaded"));
    }
}

/// The extension shows only what the game never writes, and a copy of the vtable.
#[test]
fn code_and_a_copy_of_the_vtable_are_enough() {
    for platform in Platform::ALL {
        let mut server = Server::start(platform, "");
        let whole = [server.resolve(Some(&server.file)), server.resolve(None)];
        let mut copy = server
            .image
            .library()
            .bytes_at(server.vtable)
            .unwrap()
            .to_vec();
        copy.truncate(VTABLE_BYTES);
        let segments = &mut server.image.segments;
        segments.retain(|&(_, _, executable)| executable);
        segments.insert(0, (server.vtable, copy, false));
        let part = [server.resolve(Some(&server.file)), server.resolve(None)];
        assert_eq!(part.map(Result::unwrap), whole.map(Result::unwrap));
    }
}

#[test]
fn in_memory_a_hooked_slot_has_no_rva() {
    let mut server = Server::start(Platform::Linux, "");
    server.hook(33);
    let found = server.resolve(None).unwrap();
    assert!(matches!(
        found.candidates[TryPlayerMove][..],
        [Candidate {
            rva: None,
            slot: Some(33),
            ..
        }]
    ));
    server.hook(54);
    let error = server.resolve(None).unwrap_err();
    assert!(
        error.contains("only memory") && error.contains("out of the library"),
        "{error}"
    );
}

#[test]
fn in_memory_the_vtable_ends_before_the_type_information() {
    for flags in ["", "-fno-pic -Wl,-z,noseparate-code"] {
        let server = Server::start(Platform::Linux, flags);
        assert_eq!(
            Vtable::read(&server.image.library(), server.vtable)
                .entries
                .len(),
            59,
            "{flags}"
        );
    }
}

#[test]
fn a_vtable_outside_the_library_is_an_error() {
    let mut server = Server::start(Platform::Windows, "");
    server.vtable = usize::MAX;
    let error = server.resolve(Some(&server.file)).unwrap_err();
    assert!(error.contains("has no vtable"), "{error}");
}
