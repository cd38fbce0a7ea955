//! Drives `scripts/mock-srcds`, with the release build of the extension installed.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;

use crate::shell::{ROOT, output_of, script};
use crate::vectors::{self, State};

pub const TARGETS: [&str; 4] = ["linux32", "linux64", "windows32", "windows64"];
pub const RULES: &str = "addons/sourcemod/configs/nojump_boost_fix.cfg";
pub const GAMEDATA: &str = "addons/sourcemod/gamedata/nojump_boost_fix.games.txt";
pub const CUSTOM_GAMEDATA: &str = "addons/sourcemod/gamedata/custom/nojump_boost_fix.games.txt";

/// Every game on every target that it exists for.
pub fn every_build() -> impl Iterator<Item = Setup> {
    let old_games = ["linux32", "windows32"]
        .map(|target| ["css-2024", "csgo"].map(|game| Setup::new(target).game(game)));
    every_target().chain(old_games.into_iter().flatten())
}

pub fn every_target() -> impl Iterator<Item = Setup> {
    TARGETS.into_iter().map(Setup::new)
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub target: &'static str,
    pub game: &'static str,
    options: Vec<String>,
    variables: Vec<(&'static str, String)>,
    files: Vec<(&'static str, String)>,
    has_extension: bool,
}

impl Default for Setup {
    /// Nearly every timer server runs this.
    fn default() -> Self {
        Self::new("linux32")
    }
}

impl Setup {
    pub fn new(target: &'static str) -> Self {
        // A hang would otherwise last until someone noticed.
        let options = vec!["--wrap".into(), "timeout 600".into()];
        Self {
            target,
            game: "css",
            options,
            variables: vec![],
            files: vec![],
            has_extension: true,
        }
    }

    pub fn game(self, game: &'static str) -> Self {
        Self { game, ..self }
    }

    pub fn without_extension(self) -> Self {
        Self {
            has_extension: false,
            ..self
        }
    }

    pub fn option(mut self, name: &str, value: &str) -> Self {
        self.options.extend([name.into(), value.into()]);
        self
    }

    /// A console command to run before the extension first loads.
    pub fn before(self, command: &str) -> Self {
        self.option("--before", command)
    }

    pub fn variable(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    /// A game in which neither a symbol nor the code's structure shows StepMove.
    pub fn unrecognisable(self) -> Self {
        self.variable("MOCK_STRIP", 1).variable("MOCK_DISGUISE", 1)
    }

    pub fn file(mut self, path: &'static str, content: impl Into<String>) -> Self {
        self.files.push((path, content.into()));
        self
    }

    fn command(&self) -> Command {
        let mut command = script("mock-srcds");
        command
            .args(["--target", self.target, "--game", self.game])
            .args(&self.options)
            .envs(self.variables.clone());
        command
    }

    pub fn game_library(&self) -> PathBuf {
        output_of(self.command().arg("--print-library"))
            .trim_end()
            .into()
    }

    pub fn start(self) -> Server {
        self.start_in("server-")
    }

    pub fn start_in(self, folder_prefix: impl AsRef<std::ffi::OsStr>) -> Server {
        let root = TempDir::with_prefix(folder_prefix).unwrap();
        fs::create_dir_all(root.path().join("addons/sourcemod")).unwrap();
        if self.has_extension {
            output_of(
                Command::new("cp")
                    .arg("-r")
                    .arg(staged(self.target))
                    .arg(root.path()),
            );
        }
        self.files
            .iter()
            .for_each(|(path, content)| write(&root.path().join(path), content.as_bytes()));

        let mut command = self.command();
        let mut child = command
            .arg("--root")
            .arg(root.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let console = BufReader::new(child.stdout.take().unwrap());
        let mut server = Server {
            setup: self,
            root,
            child,
            console,
            boot: String::new(),
        };
        server.boot = server.run("");
        server
    }
}

/// The `addons` folder of a fresh release build.
pub fn staged(target: &'static str) -> PathBuf {
    static BUILT: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut built = BUILT.lock().unwrap();
    if !built.contains(&target) {
        output_of(script("build").arg(target));
        built.push(target);
    }
    Path::new(ROOT)
        .join("target/stage")
        .join(target)
        .join("addons")
}

fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// When dropped it must quit cleanly, with nothing of the extension's left behind.
pub struct Server {
    pub setup: Setup,
    /// What it printed before the first command.
    pub boot: String,
    root: TempDir,
    child: Child,
    console: BufReader<ChildStdout>,
}

impl Server {
    /// Runs lines of commands, and gives what they print.
    #[track_caller]
    pub fn run(&mut self, commands: &str) -> String {
        const DONE: &str = "end-of-commands";
        let mut input = self.child.stdin.as_ref().unwrap();
        let mut output = String::new();
        let is_alive = std::thread::scope(|scope| {
            // From a thread, as both pipes could fill up.
            scope.spawn(move || writeln!(input, "{commands}\necho {DONE}"));
            // Paths need not be UTF-8.
            let lines = self.console.by_ref().split(b'\n').map(Result::unwrap);
            let mut lines = lines.map(|line| {
                String::from_utf8_lossy(&line)
                    .trim_end_matches('\r')
                    .to_owned()
            });
            lines.any(|line| {
                let is_done = line.trim_end() == DONE;
                output.extend((!is_done).then(|| line + "\n"));
                is_done
            })
        });
        assert!(
            is_alive && !output.contains("MOCK FAULT"),
            "{:?}\n{commands:.500}\n{output}",
            self.setup
        );
        output
    }

    /// Runs the commands, and asserts that they print each of these.
    #[track_caller]
    pub fn expect(&mut self, commands: &str, parts: &[&str]) -> String {
        let output = self.run(commands);
        for part in parts {
            assert!(
                output.contains(part),
                "{:?}\n{commands}\nwanted {part:?} in:\n{output}",
                self.setup
            );
        }
        output
    }

    #[track_caller]
    pub fn expect_status(&mut self, parts: &[&str]) -> String {
        self.expect("sm nojump status", parts)
    }

    /// The state after the last move that the commands print.
    #[track_caller]
    pub fn state(&mut self, commands: &str) -> State {
        let output = self.run(commands);
        *states(&output).last().expect(&output)
    }

    /// Whether the ramp of the old plugin's README ends without its boost.
    #[track_caller]
    pub fn fixes_ramp(&mut self) -> bool {
        let (state, known) = (self.state("mock_ramp 30 1000"), &vectors::all()[0]);
        assert!(
            state == known.momentum || state == known.vanilla,
            "{:?}\n{state:?}",
            self.setup
        );
        state == known.momentum
    }

    /// Runs the commands, and asserts whether the ramp is fixed after them.
    #[track_caller]
    pub fn after(&mut self, commands: &str, fixed: bool) -> String {
        let output = self.run(commands);
        assert_eq!(
            self.fixes_ramp(),
            fixed,
            "{:?}\n{commands}\n{output}",
            self.setup
        );
        output
    }

    /// The result of every vector, and all that was printed.
    #[track_caller]
    pub fn replay(&mut self) -> (Vec<State>, String) {
        let output = self.run(&format!(
            "mock_replay \"{ROOT}/tests/vectors/stepmove.jsonl\""
        ));
        let results = states(&output);
        assert_eq!(
            results.len(),
            vectors::all().len(),
            "{:?}\n{output:.2000}",
            self.setup
        );
        (results, output)
    }

    #[track_caller]
    pub fn assert_replay(&mut self, fixed: bool) {
        for (result, known) in self.replay().0.into_iter().zip(vectors::all()) {
            assert_eq!(
                result,
                if fixed { known.momentum } else { known.vanilla },
                "{}: {:?}",
                known.name,
                self.setup
            );
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.path(path), content.as_ref());
    }

    /// SourceMod's error logs.
    pub fn errors(&self) -> String {
        let logs = fs::read_dir(self.path("addons/sourcemod/logs"))
            .into_iter()
            .flatten()
            .map(Result::unwrap);
        let errors = logs.filter(|log| log.file_name().to_string_lossy().starts_with("errors"));
        errors
            .map(|log| fs::read_to_string(log.path()).unwrap())
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = writeln!(self.child.stdin.take().unwrap(), "quit");
        let mut output = String::new();
        let _ = self.console.read_to_string(&mut output);
        let status = self.child.wait().unwrap();
        let is_clean = status.success() && !output.contains("MOCK FAULT");
        assert!(
            is_clean || std::thread::panicking(),
            "{:?}\nquit: {status}\n{output}",
            self.setup
        );
    }
}

pub fn states(output: &str) -> Vec<State> {
    output
        .lines()
        .filter(|line| line.starts_with("{\""))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The number that follows `label` in the text.
#[track_caller]
pub fn number_after(text: &str, label: &str) -> f64 {
    let (_, rest) = text.split_once(label).expect(text);
    rest.split_whitespace()
        .next()
        .and_then(|number| number.parse().ok())
        .expect(text)
}

/// A rules file with these lines.
pub fn rules(lines: &str) -> String {
    format!("\"NoJumpBoostFix\"\n{{\n\"Maps\"\n{{\n{lines}\n}}\n}}\n")
}
