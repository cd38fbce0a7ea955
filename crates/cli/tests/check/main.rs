//! `nojump check`, run as an operator would, on libraries that a real compiler built.

#![cfg(target_os = "linux")]

mod agreement;
#[path = "../../../finder/src/resolve/tests/fixture.rs"]
mod fixture;
mod folders;
mod libraries;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nojump_formats::platform::Platform;

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    fn expect(&self, status: i32, phrases: &[&str]) {
        let text = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
        }
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn command(path: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nojump"));
    command.arg("check").arg(path);
    command
}

fn check(path: &Path, options: &[&str]) -> Outcome {
    Outcome::of(command(path).args(options))
}

fn put(root: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = root.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}
