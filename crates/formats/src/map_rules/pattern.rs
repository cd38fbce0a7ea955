//! Map names, and the patterns that match them.

const MAX_PATTERN_CHARS: usize = 255;
const WORKSHOP_MARK: &str = ".ugc";

/// The name in lower case, without folders, a workshop ID or `.bsp`.
pub fn plain_name(raw_map_name: &str) -> String {
    let file = raw_map_name.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut name = file.trim().to_lowercase();
    let stem = name.strip_suffix(".bsp").unwrap_or(&name);
    name.truncate(stem.find(WORKSHOP_MARK).unwrap_or(stem.len()));
    name
}

/// Characters that get into a pattern by a slip, and would keep it from ever matching.
pub fn is_stray(c: char) -> bool {
    c.is_control() || c.is_whitespace() || "\"',“”„‘’\u{200b}\u{feff}\u{fffd}".contains(c)
}

/// Turns a pattern as written into the form that [`matches`] takes.
pub fn compile(written: &str) -> Result<String, String> {
    let plain = plain_name(written);
    let names_a_place =
        || written.contains(['/', '\\']) || written.to_ascii_lowercase().contains(WORKSHOP_MARK);
    let problem = if plain.is_empty() {
        "names no map".to_owned()
    } else if plain.chars().count() > MAX_PATTERN_CHARS {
        format!("is longer than {MAX_PATTERN_CHARS} characters")
    } else if let Some(stray) = plain.chars().find(|&c| is_stray(c)) {
        format!("holds {stray:?}; give one name per rule, with ? for such a character")
    } else if plain.trim_matches('*').is_empty() && names_a_place() {
        "would match every map, since folders and workshop IDs are ignored".to_owned()
    } else {
        return Ok(plain);
    };
    Err(format!("the pattern {written:?} {problem}"))
}

/// Only the latest `*` is ever retried, so this takes at most the product of the two lengths.
pub fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.chars(), name.chars());
    let mut retry = None;
    loop {
        match pattern.next() {
            Some('*') => retry = Some((pattern.clone(), name.clone())),
            wanted => match (wanted, name.next(), &mut retry) {
                (None, None, _) => return true,
                (Some(wanted), Some(c), _) if wanted == '?' || wanted == c => {}
                (_, Some(_), Some((after_star, unswallowed))) => {
                    unswallowed.next();
                    (pattern, name) = (after_star.clone(), unswallowed.clone());
                }
                _ => return false,
            },
        }
    }
}
