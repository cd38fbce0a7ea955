//! Which version of the extension API a SourceMod speaks.

/// The extension API. 1.13 moved slots without changing any interface's own version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    V8 = 8,
    V9 = 9,
}

impl Api {
    /// From the text of `sourcemod_version`, such as `1.12.0.7246` or `1.13.0-manual`.
    pub fn of_version(version: &str) -> Self {
        // Builds count commits. 1.13 branched after 7000, so less means a shallow clone.
        const BUILDS_OF_1_13_WITH_V8: std::ops::Range<u32> = 7000..7352;
        let mut numbers = version
            .split(['.', '-'])
            .map(|part| part.parse::<u32>().unwrap_or(0));
        let [major, minor, _, build] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
        match (major, minor) {
            (0, _) | (1, ..13) => Self::V8,
            (1, 13) if BUILDS_OF_1_13_WITH_V8.contains(&build) => Self::V8,
            _ => Self::V9,
        }
    }

    pub(super) fn slot(self, v8: usize, v9: usize) -> usize {
        if self == Self::V8 { v8 } else { v9 }
    }
}

#[cfg(test)]
mod tests {
    use super::Api;

    #[test]
    fn the_version_tells_the_api() {
        for version in [
            "1.11.0.6970",
            "1.12.0.7246",
            "1.12.0-manual",
            "1.13.0.7351",
            "",
        ] {
            assert_eq!(Api::of_version(version), Api::V8, "{version}");
        }
        for version in [
            "1.13.0.7352",
            "1.13.0.7407",
            "1.13.0-manual",
            "1.13.0.1",
            "1.14.0.7100",
            "2.0.0.1",
        ] {
            assert_eq!(Api::of_version(version), Api::V9, "{version}");
        }
    }
}
