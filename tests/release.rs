//! Checks the archives that `scripts/package` writes, as an operator would get them.

#![cfg(target_os = "linux")]

mod shell;

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use goblin::elf::{Elf, dynamic, note, program_header, section_header};
use goblin::pe::{PE, dll_characteristic};
use shell::{ROOT, output_of, script};
use tempfile::TempDir;

const ENTRY_POINT: &str = "GetSMExtAPI";

#[derive(Clone, Copy)]
struct System {
    name: &'static str,
    archive: &'static str,
    library: &'static str,
    tool: &'static str,
}

const LINUX: System = System {
    name: "linux",
    archive: "tar.gz",
    library: "so",
    tool: "bin/nojump",
};

const WINDOWS: System = System {
    name: "windows",
    archive: "zip",
    library: "dll",
    tool: "bin/nojump.exe",
};

const SYMBOLS: System = System {
    name: "symbols",
    ..LINUX
};

/// What the one run of `scripts/package` said. It inherits `SPCOMP`.
static PACKAGING: LazyLock<String> = LazyLock::new(|| {
    let output = script("package").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{said}");
    said
});

impl System {
    fn archive(self) -> PathBuf {
        LazyLock::force(&PACKAGING);
        let (name, version) = (env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let file = format!("{name}-{version}-{}.{}", self.name, self.archive);
        Path::new(ROOT).join("target/dist").join(file)
    }

    fn archiver(self, tar_options: &str, unzip_options: &str) -> Command {
        let (program, options) = match self.archive {
            "zip" => ("unzip", unzip_options),
            _ => ("tar", tar_options),
        };
        let mut command = Command::new(program);
        command.arg(options).arg(self.archive());
        command
    }

    /// A game folder outside the checkout, with the archive unpacked over it.
    fn install(self) -> TempDir {
        self.unpack_over(tempfile::tempdir().unwrap())
    }

    fn unpack_over(self, game: TempDir) -> TempDir {
        output_of(self.archiver("-xzf", "-q").current_dir(&game));
        game
    }

    /// The 32-bit library, the 64-bit one and the tool, under `addons/sourcemod`.
    fn binary_paths(self) -> [String; 3] {
        let library = |folder| format!("extensions/{folder}nojump_boost_fix.ext.{}", self.library);
        [library(""), library("x64/"), self.tool.to_owned()]
    }

    fn binaries(self) -> [Vec<u8>; 3] {
        let game = self.install();
        let sourcemod = game.path().join("addons/sourcemod");
        (self.binary_paths()).map(|path| fs::read(sourcemod.join(path)).unwrap())
    }
}

#[test]
fn checksums_are_right() {
    for system in [LINUX, WINDOWS, SYMBOLS] {
        let archive = system.archive();
        let sum = output_of(
            Command::new("sha256sum")
                .arg(archive.file_name().unwrap())
                .current_dir(archive.parent().unwrap()),
        );
        let published = fs::read_to_string(format!("{}.sha256", archive.display()));
        assert_eq!(published.unwrap(), sum);
    }
}

#[test]
fn archives_hold_what_a_server_needs_and_none_of_the_operators_files() {
    for system in [LINUX, WINDOWS] {
        let listing = output_of(&mut system.archiver("-tzf", "-Z1"));
        let inside = |path| str::strip_prefix(path, "addons/sourcemod/").expect(path);
        let files: Vec<_> = listing.lines().map(inside).collect();
        let binaries = system.binary_paths();
        for wanted in binaries.iter().map(String::as_str).chain([
            "extensions/nojump_boost_fix.autoload",
            "gamedata/nojump_boost_fix.games.txt",
            "scripting/include/nojump_boost_fix.inc",
            "scripting/nojump.sp",
            "translations/nojump.phrases.txt",
            "licenses/nojump_boost_fix/LICENSE.txt",
            "licenses/nojump_boost_fix/THIRD-PARTY.txt",
        ]) {
            assert!(files.contains(&wanted), "{wanted} is not in {files:?}");
        }
        for file in files {
            let is_operators = file.starts_with("configs/") || file.contains("custom/");
            assert!(file.contains("nojump") && !is_operators, "{file}");
        }
    }
}

#[test]
fn archives_hold_the_plugin_or_packaging_says_why_not() {
    let has_compiler = env::var_os("SPCOMP").is_some_and(|path| !path.is_empty());
    assert_eq!(PACKAGING.contains("lack the plugin"), !has_compiler);
    for system in [LINUX, WINDOWS] {
        let game = system.install();
        let plugin = fs::read(game.path().join("addons/sourcemod/plugins/nojump.smx"));
        let is_compiled = plugin.ok().map(|bytes| bytes.starts_with(b"FFPS"));
        assert_eq!(is_compiled, has_compiler.then_some(true));
    }
}

#[test]
fn a_compiler_that_gives_no_plugin_stops_packaging() {
    for (compiler, complaint) in [
        ("./no such spcomp", "there is no program"),
        ("false", "did not compile"),
        ("true", "did not compile"),
    ] {
        let output = script("package").args(["--spcomp", compiler]).output();
        let output = output.unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success(), "{compiler}");
        assert!(said.contains(complaint), "{said}");
    }
}

/// A library's build ID, the address of its entry point, and the names of its sections.
fn describe(bytes: &[u8]) -> (Vec<u8>, u64, Vec<String>) {
    if let Ok(elf) = Elf::parse(bytes) {
        let mut notes = elf.iter_note_headers(bytes).unwrap().flatten();
        let id = notes.find(|note| note.n_type == note::NT_GNU_BUILD_ID);
        let mut exports = elf.dynsyms.iter();
        let entry = exports.find(|it| &elf.dynstrtab[it.st_name] == ENTRY_POINT);
        let sections = elf.section_headers.iter();
        let sections = sections.map(|it| elf.shdr_strtab[it.sh_name].to_owned());
        let id = id.unwrap().desc.to_vec();
        return (id, entry.unwrap().st_value, sections.collect());
    }
    let pe = PE::parse(bytes).unwrap();
    let id = pe.debug_data.unwrap().codeview_pdb70_debug_info.unwrap();
    let entry = pe.image_base + pe.exports[0].rva as u64;
    let sections = pe.sections.iter().map(|it| it.name().unwrap().to_owned());
    (id.signature.to_vec(), entry, sections.collect())
}

#[test]
fn libraries_have_an_id_and_unwind_tables_and_their_symbols_come_apart() {
    let mut ids = HashSet::new();
    for system in [LINUX, WINDOWS] {
        let game = SYMBOLS.unpack_over(system.install());
        for path in &system.binary_paths()[..2] {
            let library = game.path().join("addons/sourcemod").join(path);
            let (id, entry, sections) = describe(&fs::read(&library).unwrap());
            assert!(id.len() >= 16 && ids.insert(id), "{path}");
            let has = |start| sections.iter().any(|name| name.starts_with(start));
            assert!(has(".eh_fram") || has(".pdata"), "{path}: {sections:?}");
            assert!(!has(".debug") && !has(".symtab"), "{path}: {sections:?}");

            // Like a debugger, addr2line follows the library's link and checks its checksum.
            let mut addr2line = Command::new("addr2line");
            addr2line.arg("-ie").arg(library).arg(format!("{entry:x}"));
            let place = output_of(&mut addr2line);
            assert!(place.contains("nojump/src/"), "{path}: {place}");
        }
    }
}

/// Cargo only warns of a patch that no longer fits, and then links the original.
#[test]
fn retour_gets_its_memory_from_our_crates() {
    let tree = "tree --locked --package retour --target all --depth 1 --edges normal";
    let tree = output_of(
        Command::new(env!("CARGO"))
            .args(tree.split(' '))
            .current_dir(ROOT),
    );
    for patch in ["crates/retour-memory)", "crates/retour-region)"] {
        assert!(tree.contains(patch), "{tree}");
    }
}

#[test]
fn the_tar_has_plain_files_with_neutral_owners_and_modes() {
    let binaries = LINUX.binary_paths();
    for line in output_of(&mut LINUX.archiver("-tvzf", "")).lines() {
        let is_binary = binaries.iter().any(|path| line.ends_with(path));
        let mode = if is_binary {
            "-rwxr-xr-x"
        } else {
            "-rw-r--r--"
        };
        assert!(line.starts_with(&format!("{mode} 0/0 ")), "{line}");
    }
}

#[test]
fn linux_binaries_need_only_glibc_2_17() {
    let glibc = ["libc.", "libm.", "libdl.", "libpthread.", "ld-linux"];
    for bytes in LINUX.binaries() {
        let elf = Elf::parse(&bytes).unwrap();
        for needed in &elf.libraries {
            let is_glibc = glibc.iter().any(|part| needed.starts_with(part));
            assert!(is_glibc, "needs {needed}");
        }
        assert!(elf.rpaths.is_empty() && elf.runpaths.is_empty());
        for file in elf.verneed.as_ref().unwrap() {
            for version in &file {
                let name = elf.dynstrtab.get_at(version.vna_name).unwrap();
                let numbers = name.strip_prefix("GLIBC_").expect(name).split('.');
                let numbers: Vec<u32> = numbers.map(|part| part.parse().expect(name)).collect();
                assert!(numbers <= vec![2, 17], "needs {name}");
            }
        }
    }
}

#[test]
fn linux_binaries_have_no_executable_stack_or_text_relocations() {
    for bytes in LINUX.binaries() {
        let elf = Elf::parse(&bytes).unwrap();
        let mut headers = elf.program_headers.iter();
        let stack = headers.find(|header| header.p_type == program_header::PT_GNU_STACK);
        assert!(!stack.unwrap().is_executable());
        let info = elf.dynamic.unwrap().info;
        assert!(!info.textrel && info.flags & dynamic::DF_TEXTREL == 0);
    }
}

#[test]
fn linux_libraries_export_only_the_entry_point() {
    let [narrow, wide, _] = LINUX.binaries();
    for (bytes, is_64) in [(narrow, false), (wide, true)] {
        let elf = Elf::parse(&bytes).unwrap();
        assert_eq!(elf.is_64, is_64);
        let exports: Vec<_> = (elf.dynsyms.iter())
            .filter(|symbol| symbol.st_shndx != section_header::SHN_UNDEF as usize)
            .map(|symbol| elf.dynstrtab.get_at(symbol.st_name).unwrap())
            .collect();
        assert_eq!(exports, [ENTRY_POINT]);
    }
}

#[test]
fn windows_libraries_export_only_the_entry_point() {
    let [narrow, wide, _] = WINDOWS.binaries();
    for (bytes, is_64) in [(narrow, false), (wide, true)] {
        let pe = PE::parse(&bytes).unwrap();
        assert_eq!(pe.is_64, is_64);
        let exports: Vec<_> = pe.exports.iter().map(|export| export.name).collect();
        assert_eq!(exports, [Some(ENTRY_POINT)]);
    }
}

#[test]
fn windows_binaries_need_only_system_dlls_and_allow_no_execute() {
    let system = "api-ms-win- bcryptprimitives. kernel32. msvcrt. ntdll. psapi. userenv. ws2_32.";
    for bytes in WINDOWS.binaries() {
        let pe = PE::parse(&bytes).unwrap();
        for needed in pe.libraries.iter().map(|name| name.to_lowercase()) {
            let is_system = system.split(' ').any(|part| needed.starts_with(part));
            assert!(is_system, "needs {needed}");
        }
        let fields = pe.header.optional_header.unwrap().windows_fields;
        let no_execute = dll_characteristic::IMAGE_DLLCHARACTERISTICS_NX_COMPAT;
        assert_ne!(fields.dll_characteristics & no_execute, 0);
    }
}

#[test]
fn libraries_are_under_2_mb_and_no_binary_holds_a_build_path() {
    let paths = [&format!("{ROOT}/"), env!("CARGO_HOME"), "/.rustup/"];
    for system in [LINUX, WINDOWS] {
        for (name, bytes) in system.binary_paths().iter().zip(system.binaries()) {
            assert!(name == system.tool || bytes.len() < 2_000_000, "{name}");
            let text = String::from_utf8_lossy(&bytes);
            for path in paths {
                assert!(!text.contains(path), "{name} holds {path}");
            }
        }
    }
}

#[test]
fn the_packaged_tools_run() {
    let root = Path::new(ROOT);
    for (system, runner) in [(LINUX, "env"), (WINDOWS, "wine")] {
        let game = system.install();
        let version = output_of(
            Command::new("bash")
                .args(["-c", r#"source "$0" && exec "$@" --version"#])
                .arg(root.join("scripts/lib/env.sh"))
                .arg(runner)
                .arg(game.path().join("addons/sourcemod").join(system.tool)),
        );
        assert_eq!(
            version.trim(),
            concat!("nojump ", env!("CARGO_PKG_VERSION"))
        );
    }
}

#[test]
fn an_unpacked_archive_fixes_the_ramp() {
    let mut console = tempfile::tempfile().unwrap();
    writeln!(console, "mock_ramp 30 1000").unwrap();
    for system in [LINUX, WINDOWS] {
        for width in [32, 64] {
            let (game, target) = (system.install(), format!("{}{width}", system.name));
            console.rewind().unwrap();
            let output = output_of(
                script("mock-srcds")
                    .args(["--target", &target, "--root"])
                    .arg(game.path())
                    .current_dir(&game)
                    .stdin(console.try_clone().unwrap()),
            );
            let line = output.lines().find(|line| line.starts_with('{'));
            let result: serde_json::Value = serde_json::from_str(line.expect(&output)).unwrap();
            let [x, y, z] = [0, 1, 2].map(|axis| result["velocity"][axis].as_f64().unwrap());
            let speeds = [x.hypot(y), z].map(f64::round);
            assert_eq!(speeds, [750.0, 433.0], "{target}: {output}");
        }
    }
}
