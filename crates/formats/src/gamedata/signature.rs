//! How gamedata names a function.

use std::fmt;

use crate::smc;

const WILDCARD: u8 = b'*';

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Signature {
    Symbol(String),
    /// `None` matches any byte. Gamedata spells it `\x2A`, so it has no way to ask for that byte.
    Pattern(Vec<Option<u8>>),
}

impl Signature {
    /// Reads `@symbol`, or a pattern in which all but `\xHH` stands for itself.
    pub fn parse(text: &str) -> Self {
        if let Some(symbol) = text.strip_prefix('@') {
            return Self::Symbol(symbol.to_owned());
        }
        let bytes = decode(text).map(|(byte, _)| (byte != WILDCARD).then_some(byte));
        Self::Pattern(bytes.collect())
    }

    /// False for text that is legal but surely a slip, such as `55 8B EC` or a symbol with no `@`.
    pub(super) fn is_deliberate(text: &str) -> bool {
        match text.strip_prefix('@') {
            Some(symbol) => !symbol.is_empty(),
            None => decode(text).all(|(byte, escaped)| escaped || byte == WILDCARD),
        }
    }

    pub(super) fn quoted(&self) -> String {
        match self {
            Self::Symbol(_) => smc::quote(&self.to_string()),
            Self::Pattern(_) => format!("\"{self}\""),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Symbol(symbol) => write!(f, "@{symbol}"),
            Self::Pattern(bytes) => bytes
                .iter()
                .try_for_each(|byte| write!(f, "\\x{:02X}", byte.unwrap_or(WILDCARD))),
        }
    }
}

/// Each byte of a pattern, and whether it was spelled `\xHH`.
fn decode(text: &str) -> impl Iterator<Item = (u8, bool)> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        if let [b'\\', b'x', high, low, after @ ..] = rest
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            rest = after;
            return Some(((high << 4 | low) as u8, true));
        }
        rest.split_off_first().map(|&byte| (byte, false))
    })
}
