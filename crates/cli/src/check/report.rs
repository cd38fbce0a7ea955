//! The findings, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use nojump_finder::resolve::Candidate;
use nojump_formats::gamedata::FILE_NAME;
use serde::Serialize;

/// Its number is the exit status.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Fits = 0,
    Problems = 1,
    CouldNotCheck = crate::COULD_NOT_RUN as isize,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// None if only a library was checked.
    pub folder: Option<String>,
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
        let Candidate {
            rva,
            slot,
            how,
            recognised,
            ..
        } = *candidate;
        Self {
            key,
            rva,
            slot,
            how: how.to_string(),
            recognised,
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

    pub fn verdict(&self) -> Verdict {
        match (self.errors.len(), self.all_problems().count()) {
            (0, 0) => Verdict::Fits,
            (0, _) => Verdict::Problems,
            _ => Verdict::CouldNotCheck,
        }
    }

    pub fn with_verdict(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Json<'a> {
            verdict: Verdict,
            #[serde(flatten)]
            report: &'a Report,
        }
        Json {
            verdict: self.verdict(),
            report: self,
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for library in &self.libraries {
            writeln!(out, "{library}")?;
        }
        if let Some(folder) = &self.folder {
            writeln!(out, "Install in {folder}")?;
            if self.problems.is_empty() {
                writeln!(out, "  Nothing is wrong with it.")?;
            }
            findings(out, &self.problems, &self.notes)?;
            writeln!(out)?;
        }
        match (self.verdict(), self.all_problems().count()) {
            (Verdict::Fits, _) => writeln!(out, "The gamedata fits."),
            (Verdict::CouldNotCheck, _) => writeln!(out, "The check is incomplete."),
            (Verdict::Problems, 1) => writeln!(out, "Found 1 problem."),
            (Verdict::Problems, count) => writeln!(out, "Found {count} problems."),
        }
    }
}

impl Display for LibraryReport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self {
            path,
            game,
            platform,
            class,
            gamedata_source,
            ..
        } = self;
        writeln!(out, "{path}")?;
        writeln!(
            out,
            "  {game} on {platform}, class {class}, {gamedata_source} gamedata"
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
                "  To bring the gamedata up to date, put this in addons/sourcemod/gamedata/custom/{FILE_NAME}:\n\n{repair}"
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
    problems
        .iter()
        .try_for_each(|problem| writeln!(out, "  PROBLEM: {problem}"))?;
    notes
        .iter()
        .try_for_each(|note| writeln!(out, "  Note: {note}"))
}
