//! How gamedata names a function.

use crate::smc;

const WILDCARD: u8 = b'*';

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signature {
    Symbol(String),
    /// `None` matches any byte. Gamedata spells it `\x2A`, so it has no way to ask for that byte.
    Pattern(Vec<Option<u8>>),
}

impl Signature {
    /// Reads `@symbol`, or bytes that are each `\xHH` or `*`. SourceMod takes any other text for
    /// bytes too, but that is surely a slip, such as `55 8B EC` or a symbol with no `@`.
    pub fn parse(mut text: &str) -> Option<Self> {
        if let Some(symbol) = text.strip_prefix('@') {
            return (!symbol.is_empty()).then(|| Self::Symbol(symbol.into()));
        }
        let mut bytes = Vec::new();
        while !text.is_empty() {
            let (byte, length) = match text.as_bytes() {
                [WILDCARD, ..] => (WILDCARD, 1),
                [b'\\', b'x', high, ..] if *high != b'+' => {
                    (u8::from_str_radix(text.get(2..4)?, 16).ok()?, 4)
                }
                _ => return None,
            };
            bytes.push((byte != WILDCARD).then_some(byte));
            text = &text[length..];
        }
        Some(Self::Pattern(bytes))
    }

    pub(super) fn quoted(&self) -> String {
        let escaped = |byte: &Option<u8>| format!("\\x{:02X}", byte.unwrap_or(WILDCARD));
        match self {
            Self::Symbol(symbol) => smc::quote(&format!("@{symbol}")),
            Self::Pattern(bytes) => format!("\"{}\"", String::from_iter(bytes.iter().map(escaped))),
        }
    }
}
