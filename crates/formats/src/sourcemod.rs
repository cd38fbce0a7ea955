//! SourceMod's builds, and what each expects of an extension.
//!
//! The ranges come from the history of its headers. A build's number counts its commits.

use std::fmt;

/// The newest build whose headers, and SourcePawn's, were compared with our tables.
pub const NEWEST_CHECKED: Build = Build {
    major: 1,
    minor: 13,
    release: 0,
    number: Some(7407),
};

pub const UNREADABLE_BUILD: &str = "SourceMod's version cannot be read. Install an official build.";

/// Whether this is the library that says which build is installed. Its neighbours in `bin` hold a
/// version too, but an upgrade leaves old ones behind.
pub fn is_core_file(file_name: &str) -> bool {
    file_name == "sourcemod.logic.so" || file_name.eq_ignore_ascii_case("sourcemod.logic.dll")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build {
    major: u32,
    minor: u32,
    release: u32,
    /// A build made without git has none.
    number: Option<u32>,
}

/// The order of the methods of `IForward`, `IPlugin` and `IPluginContext`. No other interface
/// that we use has ever moved one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slots {
    Original,
    /// `PushInt64` came before `IForward`'s own methods, with no new API version.
    WithInt64,
    /// All three changed, for API 9.
    Reworked,
}

impl Build {
    /// From text such as `1.12.0.7246` or `1.13.0-manual`.
    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, tag) = text.split_once('-').unwrap_or((text, ""));
        let numbers = numbers.split('.').map(|number| number.parse().ok());
        let (major, minor, release, number) = match numbers.collect::<Option<Vec<_>>>()?[..] {
            [major, minor, release, number] => (major, minor, release, Some(number)),
            [major, minor, release] if tag == "manual" => (major, minor, release, None),
            _ => return None,
        };
        Some(Self {
            major,
            minor,
            release,
            number,
        })
    }

    /// From the bytes of the library that [`is_core_file`] names, on disk or in memory.
    pub fn find_in(bytes: &[u8]) -> Option<Self> {
        // Since 1.8, the third part has always been 0.
        memchr::memmem::find_iter(bytes, b".0").find_map(|at| {
            const LONGEST: usize = 32;
            let is_numeric = |byte: &&u8| byte.is_ascii_digit() || **byte == b'.';
            let before = bytes[..at].iter().rev().take(LONGEST);
            let rest = &bytes[at - before.take_while(is_numeric).count()..];
            let text = &rest[..rest.iter().take(LONGEST).position(|&byte| byte == 0)?];
            // Addresses and zlib's version have four parts as well.
            Self::parse(str::from_utf8(text).ok()?).filter(|build| {
                build.number.is_none_or(|number| number > 1000)
                    || (build.major == 1 && build.minor >= 10)
            })
        })
    }

    /// What `GetExtensionVersion` must answer. Hosts of API 11 accept 9, and 10 was withdrawn.
    pub fn api(self) -> u32 {
        match self.slots() {
            Slots::Original | Slots::WithInt64 => 8,
            Slots::Reworked => 9,
        }
    }

    /// Only the likeliest order, unless the build [`is_checked`](Self::is_checked).
    pub fn slots(self) -> Slots {
        match self.number_in_1_13() {
            _ if self.is_before_1_13() => Slots::Original,
            Some(..7315) => Slots::Original,
            Some(7315..7352) => Slots::WithInt64,
            _ => Slots::Reworked,
        }
    }

    /// Whether [`slots`](Self::slots) is certain. No branch has changed these headers after its
    /// release, so that holds for builds of 1.10 to 1.12 that are yet to come.
    pub fn is_checked(self) -> bool {
        let number = self.number_in_1_13();
        self.is_before_1_13() || (number.is_some() && number <= NEWEST_CHECKED.number)
    }

    /// Why the extension does not load on this build, and what to install instead.
    pub fn refusal(self) -> Option<String> {
        let (fault, cure) = match (self.major, self.minor, self.number_in_1_13()) {
            (0, ..) | (1, ..10, _) => ("is too old", "the latest 1.12"),
            // ISourceMod reached the version that we ask for in 1.10's fourth build.
            (1, 10, _) if matches!(self.number, Some(6223..6226)) => {
                ("is too old", "the latest 1.12")
            }
            (.., Some(7349..7352)) => ("has a half-changed API", "1.13.0.7354 or later"),
            _ => return None,
        };
        Some(format!("SourceMod {self} {fault}. Install {cure}."))
    }

    fn is_before_1_13(self) -> bool {
        (self.major, self.minor) < (1, 13)
    }

    /// A number from before the branch began was counted in a shallow clone, and tells nothing.
    fn number_in_1_13(self) -> Option<u32> {
        self.number
            .filter(|&number| (self.major, self.minor) == (1, 13) && number >= 7165)
    }
}

impl fmt::Display for Build {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.major, self.minor, self.release)?;
        match self.number {
            Some(number) => write!(out, ".{number}"),
            None => write!(out, "-manual"),
        }
    }
}
