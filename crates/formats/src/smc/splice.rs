//! Changes parts of a file, and keeps every other byte.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use super::indented;
use super::lexer::line_ending;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Changes to a decoded text, which must not overlap. New lines are given with tabs and LF, and
/// take the text's own indentation and line ending.
pub struct Splices<'a> {
    text: &'a str,
    line_ending: &'static str,
    changes: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            line_ending: line_ending(text),
            changes: Vec::new(),
        }
    }

    pub fn replace(&mut self, span: Range<usize>, new: &str) {
        self.changes.push((span, new.to_owned()));
    }

    /// Removes whole tokens, and their lines too if nothing else is there but a comment that
    /// starts with `disposable`.
    pub fn remove(&mut self, span: Range<usize>, disposable: &str) {
        let before = self.text[..span.start].trim_end_matches(is_blank);
        let after = self.text[span.end..].trim_start_matches(is_blank);
        let rest = match after.starts_with(disposable) {
            true => after.trim_start_matches(|c| !LINE_ENDS.contains(&c)),
            false => after,
        };
        let next_line = rest.strip_prefix("\r\n").or(rest.strip_prefix(LINE_ENDS));
        let span = match next_line {
            Some(next) if before.ends_with(LINE_ENDS) => before.len()..self.offset_of(next),
            Some(_) => before.len()..self.offset_of(rest),
            None => span.start..self.offset_of(after),
        };
        self.replace(span, "");
    }

    /// Adds lines at the end of the section whose `}` is at `brace`.
    pub fn append(&mut self, brace: usize, lines: &str) {
        let (line_start, indent) = self.indentation(brace);
        let inner = self.styled(&indented(lines), indent);
        if line_start + indent.len() == brace {
            self.replace(line_start..line_start, &inner);
        } else {
            let new = [self.line_ending, &inner, indent].concat();
            self.replace(brace..brace, &new);
        }
    }

    /// Puts lines in the place of a pair's value, below any comment that follows it.
    pub fn expand(&mut self, value: Range<usize>, lines: &str) {
        let (_, indent) = self.indentation(value.start);
        let lines = self.styled(lines, indent);
        let new = [self.line_ending, lines.trim_end()].concat();
        let after = self.text[value.end..].trim_start_matches(is_blank);
        if after.starts_with("//") || after.starts_with([';', '#']) {
            // A stray CR does not end a comment.
            let length = after
                .find(self.line_ending)
                .into_iter()
                .chain(after.find('\n'))
                .min();
            let line_end = self.offset_of(after) + length.unwrap_or(after.len());
            self.replace(value.start..self.offset_of(after), " ");
            self.replace(line_end..line_end, &new);
        } else {
            let before = self.text[..value.start].trim_end_matches(is_blank);
            self.replace(before.len()..value.end, &new);
        }
    }

    /// The changed file. `bytes` are what the text was decoded from.
    pub fn apply(mut self, bytes: &[u8]) -> Vec<u8> {
        let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (bom, mut rest) = bytes.split_at(bom_length);
        let added: usize = self.changes.iter().map(|(_, new)| 2 * new.len()).sum();
        let mut changed = Vec::with_capacity(bytes.len() + added);
        changed.extend(bom);
        let mut done = 0;
        self.changes.sort_by_key(|(span, _)| span.start);
        for (span, new) in &self.changes {
            let start = span.start.max(done);
            let kept = take_encoded(&mut rest, &self.text[done..start], encoding);
            changed.extend(kept);
            take_encoded(&mut rest, &self.text[start..span.end], encoding);
            done = span.end;
            // encoding_rs decodes UTF-16, but does not encode it.
            if encoding == UTF_8 {
                changed.extend(new.as_bytes());
            } else if encoding == UTF_16LE {
                changed.extend(new.encode_utf16().flat_map(u16::to_le_bytes));
            } else {
                changed.extend(new.encode_utf16().flat_map(u16::to_be_bytes));
            }
        }
        changed.extend(rest);
        changed
    }

    fn offset_of(&self, tail: &str) -> usize {
        self.text.len() - tail.len()
    }

    /// Where the line that holds `at` starts, and its leading blanks.
    fn indentation(&self, at: usize) -> (usize, &'a str) {
        let start = self.text[..at].rfind(LINE_ENDS).map_or(0, |end| end + 1);
        let first_word = self.text[start..].trim_start_matches(is_blank);
        (start, &self.text[start..self.offset_of(first_word)])
    }

    fn styled(&self, lines: &str, indent: &str) -> String {
        // An absurd indentation must not be multiplied by the new lines.
        let indent = if indent.len() > 64 { "" } else { indent };
        let step = if indent.starts_with(' ') {
            "    "
        } else {
            "\t"
        };
        let styled = |line: &str| {
            let words = line.trim_start_matches('\t');
            let steps = step.repeat(line.len() - words.len());
            [indent, &steps, words, self.line_ending].concat()
        };
        lines.lines().map(styled).collect()
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && !LINE_ENDS.contains(&c)
}

/// Takes from the front of `bytes` what was decoded as `text`.
fn take_encoded<'a>(bytes: &mut &'a [u8], text: &str, encoding: &Encoding) -> &'a [u8] {
    let mut length = 0;
    for c in text.chars() {
        length += if encoding != UTF_8 {
            2 * c.len_utf16()
        } else if c == char::REPLACEMENT_CHARACTER {
            // It stands for itself, or for up to three invalid bytes.
            let source = &bytes[length..bytes.len().min(length + c.len_utf8())];
            let first = source
                .utf8_chunks()
                .next()
                .filter(|chunk| chunk.valid().is_empty());
            first.map_or(c.len_utf8(), |chunk| chunk.invalid().len())
        } else {
            c.len_utf8()
        };
    }
    let (taken, rest) = bytes.split_at(length);
    *bytes = rest;
    taken
}
