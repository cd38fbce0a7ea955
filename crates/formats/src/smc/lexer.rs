//! Splits text into strings and braces.

use std::borrow::Cow;
use std::ops::Range;

use super::{Error, MAX_STRING_BYTES};

/// How many `#` may stand in comments between a name such as `#default` and its `{`.
const MAX_HASHES_AHEAD: usize = 8;

pub enum Token<'a> {
    Text(Cow<'a, str>),
    Open,
    Close,
    End,
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text_length: usize,
    rest: &'a str,
    line: usize,
    token_length: usize,
    /// Besides LF, the byte that ends a comment or an open quote.
    line_end: u8,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text_length: text.len(),
            rest: text.trim_start_matches('\u{feff}'),
            line: 1,
            token_length: 0,
            // Elsewhere a stray CR is text, as when a script took names from a CRLF list.
            line_end: if line_ending(text) == "\r" {
                b'\r'
            } else {
                b'\n'
            },
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// Where the latest token stands.
    pub fn span(&self) -> Range<usize> {
        let end = self.text_length - self.rest.len();
        end - self.token_length..end
    }

    pub fn next_token(&mut self) -> Result<Token<'a>, Error> {
        self.skip_blanks()?;
        while self.rest.starts_with('#') && !self.is_at_section_name() {
            self.skip_comments()?;
        }
        self.token(false)
    }

    /// As [`Self::next_token`], but a string without quotes may hold blanks.
    pub fn next_value(&mut self) -> Result<Token<'a>, Error> {
        self.skip_blanks()?;
        while self.rest.starts_with('#') {
            self.skip_comments()?;
        }
        self.token(true)
    }

    /// Whether nothing but a closing brace follows on this line. Consumes nothing.
    pub fn ends_pair(&self) -> Result<bool, Error> {
        let mut ahead = *self;
        ahead.skip_blanks()?;
        Ok(ahead.line > self.line || ahead.rest.is_empty() || ahead.rest.starts_with(['}', '#']))
    }

    /// Tells a section such as `#default` from a comment.
    fn is_at_section_name(&self) -> bool {
        let name = self.bare(false);
        let mut ahead = *self;
        let after = &self.rest[name.len()..];
        // Or each of many comments that hold a `/*` would search the whole text.
        let horizon = memchr::memchr_iter(b'#', after.as_bytes()).nth(MAX_HASHES_AHEAD);
        let horizon = horizon.unwrap_or(after.len());
        ahead.rest = &after[..horizon];
        if name == "#" || ahead.skip_blanks().is_err() {
            return false;
        }
        let is_gamedata_word = ["#default", "#supported"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(name));
        // A section may be commented out line by line, its `{` included.
        let is_commented_out =
            |body: &str| ahead.line == self.line && body.trim_start().starts_with('#');
        (after[horizon - ahead.rest.len()..].strip_prefix('{'))
            .is_some_and(|body| is_gamedata_word || !is_commented_out(body))
    }

    /// Passes over the rest of this line, and the blanks after it.
    fn skip_comments(&mut self) -> Result<(), Error> {
        self.rest = &self.rest[self.rest_of_line()..];
        self.skip_blanks()
    }

    fn rest_of_line(&self) -> usize {
        memchr::memchr2(b'\n', self.line_end, self.rest.as_bytes()).unwrap_or(self.rest.len())
    }

    fn token(&mut self, may_hold_blanks: bool) -> Result<Token<'a>, Error> {
        let (token, length) = match self.rest.as_bytes().first() {
            None => (Token::End, 0),
            Some(b'{') => (Token::Open, 1),
            Some(b'}') => (Token::Close, 1),
            Some(b'"') => {
                let text = self.quoted()?;
                (Token::Text(unescape(text)), text.len() + 2)
            }
            Some(_) => {
                let text = self.bare(may_hold_blanks);
                (Token::Text(text.into()), text.len())
            }
        };
        if length > MAX_STRING_BYTES {
            return Err(self.error(format!("a string is longer than {MAX_STRING_BYTES} bytes")));
        }
        self.rest = &self.rest[length..];
        self.token_length = length;
        Ok(token)
    }

    fn quoted(&self) -> Result<&'a str, Error> {
        let bytes = self.rest.as_bytes();
        // As in SourceMod, any backslash escapes a quote, even one that is itself escaped.
        memchr::memchr3_iter(b'"', b'\n', self.line_end, bytes)
            .skip(1)
            .take_while(|&at| bytes[at] == b'"')
            .find(|&at| bytes[at - 1] != b'\\')
            .map(|end| &self.rest[1..end])
            .ok_or_else(|| self.error("a quote is not closed on this line"))
    }

    fn bare(&self, may_hold_blanks: bool) -> &'a str {
        let end = self.rest.char_indices().find(|&(at, c)| match c {
            '{' | '}' | '"' | ';' | '\n' | '\r' => true,
            '#' => self.rest[..at].ends_with(char::is_whitespace),
            '/' => self.rest[at + 1..].starts_with(['/', '*']),
            _ => !may_hold_blanks && c.is_whitespace(),
        });
        self.rest[..end.map_or(self.rest.len(), |(at, _)| at)].trim_end()
    }

    fn skip_blanks(&mut self) -> Result<(), Error> {
        loop {
            let length = match self.rest.as_bytes() {
                [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    self.line += 1;
                    1
                }
                [b';', ..] | [b'/', b'/', ..] => self.rest_of_line(),
                [b'/', b'*', ..] => {
                    // The opening star may also close it: `/*/` is a whole comment in SourceMod.
                    let end = self.rest.find("*/");
                    let end = end.ok_or_else(|| self.error("this /* has no closing */"))?;
                    self.line += count_line_ends(&self.rest[..end]);
                    end + 2
                }
                // SourceMod starts no string with a slash.
                [b'/', ..] => 1,
                _ => match self.rest.chars().next() {
                    Some(blank) if blank.is_whitespace() => blank.len_utf8(),
                    _ => return Ok(()),
                },
            };
            self.rest = &self.rest[length..];
        }
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        Error::new(self.line, cause)
    }
}

/// How many LFs there are, how many of them follow a CR, and how many CRs stand alone.
fn tally_line_ends(text: &str) -> [usize; 3] {
    let bytes = text.as_bytes();
    let [lf, cr] = [b'\n', b'\r'].map(|byte| memchr::memchr_iter(byte, bytes).count());
    let crlf = memchr::memmem::find_iter(bytes, "\r\n").count();
    [lf, crlf, cr - crlf]
}

pub fn count_line_ends(text: &str) -> usize {
    let [lf, _, lone_cr] = tally_line_ends(text);
    lf + lone_cr
}

/// How most of the lines end.
pub fn line_ending(text: &str) -> &'static str {
    match tally_line_ends(text) {
        [lf, _, lone_cr] if lone_cr > lf => "\r",
        [lf, crlf, _] if 2 * crlf > lf => "\r\n",
        _ => "\n",
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        // Unknown escapes keep their backslash, which signatures rely on.
        let escape = chars.next_if(|&next| c == '\\' && "nrt\\\"".contains(next));
        plain.push(match escape {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            other => other.unwrap_or(c),
        });
    }
    plain.into()
}
