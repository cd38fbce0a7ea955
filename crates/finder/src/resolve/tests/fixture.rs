//! Builds `movement.cpp` for any platform. The tests of `nojump check` use this too.

use std::fs;
use std::process::Command;

use super::Platform;

/// The slots of ProcessMovement, TryPlayerMove and StepMove in a build without `-DSHIFT`.
pub fn slots(platform: Platform) -> [usize; 3] {
    [2, 33, 54].map(|slot| slot - usize::from(platform.is_windows()))
}

/// A library built by Clang. `flags` are separated by spaces.
pub fn build(platform: Platform, flags: &str) -> Vec<u8> {
    build_with("clang++", platform, flags)
}

pub fn build_with(compiler: &str, platform: Platform, flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("movement.cpp"),
        include_str!("movement.cpp"),
    )
    .unwrap();
    let run = |line: String| {
        let mut words = line.split_whitespace();
        let output = Command::new(words.next().unwrap())
            .args(words)
            .current_dir(&folder)
            .output();
        let output = output.unwrap_or_else(|error| panic!("{line}: {error}; run scripts/setup"));
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    };
    let compile = format!("{compiler} movement.cpp -w -O2 -fno-exceptions -fno-threadsafe-statics");
    let bits = 8 * platform.pointer_size();
    if platform.is_windows() {
        let processor = if bits == 64 { "x86_64" } else { "i686" };
        run(format!(
            "{compile} -target {processor}-pc-windows-msvc {flags} -c -o object"
        ));
        run("lld-link object /out:library /dll /noentry /nodefaultlib /safeseh:no /opt:noref /force:unresolved".into());
    } else {
        run(format!(
            "{compile} -m{bits} -fPIC -fvisibility=hidden -shared -Wl,-z,notext {flags} -o library"
        ));
    }
    fs::read(folder.path().join("library")).unwrap()
}
