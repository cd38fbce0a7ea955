//! SourceMod's text format: nested named sections of key and value pairs.
//!
//! Well-formed text reads as it does in SourceMod. Where SourceMod's own parser would return
//! damaged strings, this one reads what was meant (a bare word that touches a brace or ends in
//! blanks) or reports the slip (an unclosed quote or comment). It also reads UTF-16, lines that
//! end in CR alone, and comments that start with `#`.

mod file;
mod lexer;
mod splice;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use file::read_within_limit;
pub use file::{FileError, read_file};
use lexer::{Lexer, Token};
pub(crate) use splice::Splices;

pub const MAX_BYTES: usize = 8 << 20;
pub const MAX_DEPTH: usize = 32;
/// SourceMod's line buffer holds no more.
pub const MAX_STRING_BYTES: usize = 4095;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    pub line: usize,
    pub cause: String,
}

impl Error {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { line, cause }
    }
}

/// A key and its value or, without a value, the start of a section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: Cow<'a, str>,
    pub value: Option<Cow<'a, str>>,
    pub line: usize,
    /// Where the name stands in the text, with its quotes.
    pub(crate) name_span: Range<usize>,
    /// Where the value stands, or the section's `{`.
    pub(crate) value_span: Range<usize>,
}

impl Entry<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_section(&self, name: &str) -> bool {
        self.value.is_none() && self.is_named(name)
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::new(self.line, cause)
    }

    /// The error for an entry that does not belong where it stands.
    pub fn unexpected(&self, expected: &str) -> Error {
        let kind = self.value.as_ref().map_or("section", |_| "key");
        let name = &self.name;
        self.error(format!(
            "expected {expected}, but found the {kind} {name:?}"
        ))
    }
}

/// Turns a file's bytes into text for a [`Reader`].
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new(1, file::too_large()));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // No text holds one, but a file that a crash cut short often does.
    if let Some(at) = text.find('\0') {
        let cause = "found a zero byte, so this is not plain text; save the file as UTF-8";
        return Err(Error::new(1 + lexer::count_line_ends(&text[..at]), cause));
    }
    Ok(text)
}

/// Spells `text` as one quoted string.
pub fn quote(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    // A backslash before the last quote escapes it, even a doubled one.
    let padding = if text.ends_with('\\') { " " } else { "" };
    format!(
        "\"{}{padding}\"",
        escaped.replace('\n', r"\n").replace('\r', r"\r")
    )
}

/// Spells a section, with tabs and LF.
pub(crate) fn section(name: &str, lines: &str) -> String {
    format!("{}\n{}", quote(name), braced(lines))
}

pub(crate) fn braced(lines: &str) -> String {
    format!("{{\n{}}}\n", indented(lines))
}

fn indented(lines: &str) -> String {
    lines.lines().flat_map(|line| ["\t", line, "\n"]).collect()
}

/// Walks a text entry by entry, without building a tree.
pub struct Reader<'a> {
    lexer: Lexer<'a>,
    /// The sections that have been entered and not yet left.
    open: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            lexer: Lexer::new(text),
            open: Vec::new(),
        }
    }

    /// The next entry of the current section, or `None` on leaving it or at the end of the text.
    /// Returning a section enters it.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'a>>, Error> {
        let token = self.lexer.next_token()?;
        let line = self.lexer.line();
        match token {
            Token::Text(name) => self.finish_entry(name, line).map(Some),
            Token::Open => Err(Error::new(line, "this { has no section name before it")),
            Token::Close => match self.open.pop() {
                Some(_) => Ok(None),
                None => Err(Error::new(line, "this } closes no section")),
            },
            Token::End => self.open.last().map_or(Ok(None), |section| {
                let name = &section.name;
                Err(section.error(format!("the section {name:?} has no closing }}")))
            }),
        }
    }

    /// Where the latest token stands: on leaving a section, its `}`.
    pub(crate) fn span(&self) -> Range<usize> {
        self.lexer.span()
    }

    /// Passes over the rest of the current section and leaves it.
    pub fn skip_section(&mut self) -> Result<(), Error> {
        while let Some(entry) = self.next_entry()? {
            self.skip(&entry)?;
        }
        Ok(())
    }

    /// Passes over the entry that was just read, whichever kind it is.
    pub fn skip(&mut self, entry: &Entry) -> Result<(), Error> {
        match entry.value {
            Some(_) => Ok(()),
            None => self.skip_section(),
        }
    }

    fn finish_entry(&mut self, name: Cow<'a, str>, line: usize) -> Result<Entry<'a>, Error> {
        let name_span = self.span();
        let token = self.lexer.next_value()?;
        let mut entry = Entry {
            name,
            value: None,
            line,
            name_span,
            value_span: self.span(),
        };
        let name = &entry.name;
        let cause = match token {
            Token::Open if self.open.len() < MAX_DEPTH => {
                self.open.push(entry.clone());
                return Ok(entry);
            }
            Token::Open => format!("sections are nested more than {MAX_DEPTH} deep"),
            Token::Text(_) if self.open.is_empty() => {
                format!("{name:?} is outside every section; comments start with //")
            }
            Token::Text(value) if self.lexer.ends_pair()? => {
                entry.value = Some(value);
                return Ok(entry);
            }
            Token::Text(_) if self.lexer.line() == line => {
                format!("more than one value follows {name:?}; a line holds one key and one value")
            }
            _ => format!("{name:?} has no value and no {{ after it"),
        };
        Err(entry.error(cause))
    }
}
