//! Splits text into strings and braces.

use std::borrow::Cow;

use super::{Error, MAX_STRING_BYTES};

pub enum Token<'a> {
    Text(Cow<'a, str>),
    Open,
    Close,
    End,
}

pub struct Lexer<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest, line: 1 }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn next_token(&mut self) -> Result<Token<'a>, Error> {
        self.token(char::is_whitespace)
    }

    /// As [`Self::next_token`], but a string without quotes may hold blanks.
    pub fn next_value(&mut self) -> Result<Token<'a>, Error> {
        self.token(|c| c == '\n')
    }

    /// Whether nothing but a closing brace follows on this line. Consumes nothing.
    pub fn ends_pair(&self) -> Result<bool, Error> {
        let mut ahead = Self { ..*self };
        ahead.skip_blanks()?;
        Ok(ahead.line > self.line || ahead.rest.is_empty() || ahead.rest.starts_with('}'))
    }

    fn token(&mut self, ends_word: impl Fn(char) -> bool) -> Result<Token<'a>, Error> {
        self.skip_blanks()?;
        let (token, length) = match self.rest.as_bytes().first() {
            None => (Token::End, 0),
            Some(b'{') => (Token::Open, 1),
            Some(b'}') => (Token::Close, 1),
            Some(b'"') => {
                let text = self.quoted()?;
                (Token::Text(unescape(text)), text.len() + 2)
            }
            Some(_) => {
                let text = self.bare(ends_word);
                (Token::Text(text.into()), text.len())
            }
        };
        if length > MAX_STRING_BYTES {
            return Err(self.error(format!("a string is longer than {MAX_STRING_BYTES} bytes")));
        }
        self.rest = &self.rest[length..];
        Ok(token)
    }

    fn quoted(&self) -> Result<&'a str, Error> {
        let bytes = self.rest.as_bytes();
        // As in SourceMod, any backslash escapes a quote, even one that is itself escaped.
        memchr::memchr2_iter(b'"', b'\n', bytes)
            .skip(1)
            .take_while(|&at| bytes[at] == b'"')
            .find(|&at| bytes[at - 1] != b'\\')
            .map(|end| &self.rest[1..end])
            .ok_or_else(|| self.error("a quote is not closed on this line"))
    }

    fn bare(&self, ends_word: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.char_indices().find(|&(at, c)| match c {
            '{' | '}' | '"' | ';' => true,
            '/' => self.rest[at + 1..].starts_with(['/', '*']),
            _ => ends_word(c),
        });
        self.rest[..end.map_or(self.rest.len(), |(at, _)| at)].trim_end()
    }

    fn skip_blanks(&mut self) -> Result<(), Error> {
        loop {
            let length = match self.rest.as_bytes() {
                [b'\n', ..] => {
                    self.line += 1;
                    1
                }
                [b';', ..] | [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => {
                    // The opening star may also close it: `/*/` is a whole comment in SourceMod.
                    let end = self.rest.find("*/");
                    let end = end.ok_or_else(|| self.error("this /* has no closing */"))?;
                    self.line += self.rest[..end].matches('\n').count();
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
