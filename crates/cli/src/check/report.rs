//! The findings, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use nojump_finder::resolve::Candidate;
use nojump_formats::gamedata::FILE_NAME;
use nojump_formats::printable;
use serde::Serialize;

/// Its number is the exit status.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Fits = 0,
    Problems = 1,
    CouldNotCheck = crate::COULD_NOT_RUN as isize,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// None if only a library was checked.
    pub folder: Option<String>,
    /// SourceMod's build.
    pub sourcemod: Option<String>,
    pub libraries: Vec<LibraryReport>,
    /// What is wrong with the install.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
    /// What could not be checked.
    pub errors: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct LibraryReport {
    pub path: String,
    pub platform: &'static str,
    pub game: String,
    pub class: String,
    pub gamedata_source: &'static str,
    pub layout: Option<String>,
    pub functions: Vec<Function>,
    pub detourable: Option<bool>,
    pub problems: Vec<String>,
    pub notes: Vec<String>,
    pub unproven: Vec<Unproven>,
    /// Gamedata that corrects only what is wrong.
    pub repair: Option<String>,
    /// Gamedata for all the functions, on request.
    pub gamedata: Option<String>,
}

#[derive(Serialize)]
pub struct Function {
    key: &'static str,
    rva: Option<usize>,
    slot: Option<usize>,
    how: String,
    recognised: bool,
}

/// Something that only a running server can prove.
#[derive(Serialize)]
pub struct Unproven {
    pub key: &'static str,
    pub claim: String,
}

impl Function {
    pub fn new(key: &'static str, candidate: &Candidate) -> Self {
        Self {
            key,
            rva: candidate.rva,
            slot: candidate.slot,
            how: candidate.how.to_string(),
            recognised: candidate.recognised,
        }
    }
}

impl Report {
    pub fn all_problems(&self) -> impl Iterator<Item = &String> {
        self.libraries
            .iter()
            .flat_map(|library| &library.problems)
            .chain(&self.problems)
    }

    pub fn status(&self) -> Status {
        match (self.errors.len(), self.all_problems().count()) {
            (0, 0) => Status::Fits,
            (0, _) => Status::Problems,
            _ => Status::CouldNotCheck,
        }
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Json<'a> {
            verdict: Status,
            #[serde(flatten)]
            report: &'a Report,
        }
        let json = serde_json::to_string(&Json {
            verdict: self.status(),
            report: self,
        })?;
        // JSON itself escapes only the first 32 control characters.
        let escaped = json.chars().map(|c| match c.to_string() {
            plain if printable(&plain) == plain => plain,
            _ => format!("\\u{:04x}", u32::from(c)),
        });
        Ok(escaped.chain(["\n".into()]).collect())
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for library in &self.libraries {
            writeln!(out, "{library}")?;
        }
        if let Some(folder) = &self.folder {
            writeln!(out, "Install in {}", printable(folder))?;
            if let Some(build) = &self.sourcemod {
                writeln!(out, "  SourceMod {build}")?;
            }
            if self.problems.is_empty() && self.errors.is_empty() {
                writeln!(out, "  Nothing is wrong with it.")?;
            }
            findings(out, &self.problems, &self.notes)?;
            writeln!(out)?;
        }
        match (self.status(), self.all_problems().count()) {
            (Status::Fits, _) => writeln!(out, "The gamedata fits."),
            (Status::CouldNotCheck, _) => writeln!(out, "The check is incomplete."),
            (Status::Problems, 1) => writeln!(out, "Found 1 problem."),
            (Status::Problems, count) => writeln!(out, "Found {count} problems."),
        }
    }
}

impl Display for LibraryReport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (game, platform) = (printable(&self.game), self.platform);
        let (class, source) = (&self.class, self.gamedata_source);
        writeln!(out, "{}", printable(&self.path))?;
        writeln!(
            out,
            "  {game} on {platform}, class {class}, {source} gamedata"
        )?;
        if let Some(layout) = &self.layout {
            writeln!(out, "  Layout: {layout}")?;
        }
        for function in &self.functions {
            writeln!(out, "  {function}")?;
        }
        if self.detourable == Some(true) {
            writeln!(out, "  StepMove can be detoured.")?;
        }
        findings(out, &self.problems, &self.notes)?;
        if let Some(repair) = &self.repair {
            writeln!(
                out,
                "  To bring the gamedata up to date, put this in SourceMod's gamedata/custom/{FILE_NAME}:\n\n{repair}"
            )?;
        }
        if !self.unproven.is_empty() {
            writeln!(
                out,
                "  Only a running server (`sm nojump status`) can prove that:"
            )?;
        }
        self.unproven
            .iter()
            .try_for_each(|Unproven { key, claim }| writeln!(out, "    {key} {claim}"))
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let slot = self
            .slot
            .map_or("not virtual".into(), |slot| format!("slot {slot}"));
        let rva = self
            .rva
            .map_or("imported".into(), |rva| format!("{rva:#x}"));
        let recognised = if self.recognised { ", recognised" } else { "" };
        write!(
            out,
            "{:<31} {slot:<8} {rva:<9} by {}{recognised}",
            self.key, self.how
        )
    }
}

fn findings(out: &mut Formatter, problems: &[String], notes: &[String]) -> fmt::Result {
    for (label, texts) in [("PROBLEM", problems), ("Note", notes)] {
        for text in texts {
            writeln!(out, "  {label}: {}", printable(text))?;
        }
    }
    Ok(())
}
