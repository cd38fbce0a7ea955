//! The four kinds of server binary.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Linux,
    Linux64,
    Windows,
    Windows64,
}

impl Platform {
    pub const ALL: [Self; 4] = [Self::Linux, Self::Linux64, Self::Windows, Self::Windows64];

    /// The platform that this code was compiled for.
    pub const NATIVE: Self = Self::new(cfg!(windows), cfg!(target_pointer_width = "64"));

    pub const fn new(windows: bool, wide: bool) -> Self {
        match (windows, wide) {
            (false, false) => Self::Linux,
            (false, true) => Self::Linux64,
            (true, false) => Self::Windows,
            (true, true) => Self::Windows64,
        }
    }

    /// The name that gamedata uses.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Linux64 => "linux64",
            Self::Windows => "windows",
            Self::Windows64 => "windows64",
        }
    }

    pub const fn is_windows(self) -> bool {
        matches!(self, Self::Windows | Self::Windows64)
    }

    pub const fn pointer_size(self) -> usize {
        match self {
            Self::Linux | Self::Windows => 4,
            Self::Linux64 | Self::Windows64 => 8,
        }
    }
}
