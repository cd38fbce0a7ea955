//! Map names, and the patterns that match them.

const MAX_PATTERN_CHARS: usize = 255;
const WORKSHOP_MARK: &str = ".ugc";

/// The name in lower case, without folders, a workshop ID, `.bsp` or `.bsp.bz2`.
pub fn plain_name(raw_map_name: &str) -> String {
    let file = raw_map_name.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut name = file.trim().to_lowercase();
    let stem = name.strip_suffix(".bsp").or(name.strip_suffix(".bsp.bz2"));
    let stem = stem.unwrap_or(&name);
    name.truncate(stem.find(WORKSHOP_MARK).unwrap_or(stem.len()));
    name
}

/// Characters that get into a pattern by a slip, and would keep it from ever matching.
fn is_stray(c: char) -> bool {
    c.is_control() || c.is_whitespace() || "\"',“”„‘’\u{200b}\u{feff}\u{fffd}".contains(c)
}

/// Turns a pattern as written into the form that [`matches`] takes.
pub fn compile(written: &str) -> Result<String, String> {
    let plain = plain_name(written);
    let names_a_place =
        || written.contains(['/', '\\']) || written.to_ascii_lowercase().contains(WORKSHOP_MARK);
    let is_nameless = plain.is_empty() || (plain.trim_matches('*').is_empty() && names_a_place());
    let problem = if is_nameless && written.trim().to_ascii_lowercase().ends_with(".bsp.bz2") {
        // Valid, but it matches nothing and gets a warning.
        return Ok(plain + ".bsp.bz2");
    } else if plain.is_empty() {
        "names no map".to_owned()
    } else if plain.chars().count() > MAX_PATTERN_CHARS {
        format!("is longer than {MAX_PATTERN_CHARS} characters")
    } else if let Some(stray) = plain.chars().find(|&c| is_stray(c)) {
        format!("holds {stray:?}; give one name per rule, with ? for such a character")
    } else if is_nameless {
        "would match every map, since folders and workshop IDs are ignored".to_owned()
    } else {
        return Ok(plain);
    };
    Err(format!("the pattern {written:?} {problem}"))
}

/// The pattern that matches this map and no other.
pub fn exact(raw_map_name: &str) -> Result<String, String> {
    let name = plain_name(raw_map_name);
    if name.contains(['*', '?']) || compile(&name).as_ref() != Ok(&name) {
        return Err(format!(
            "no rule can name the map {name:?} alone; write one by hand, with ? for each odd character"
        ));
    }
    Ok(name)
}

/// Why a valid pattern is unlikely to match the maps that it was meant for.
pub fn doubt(written: &str, plain: &str) -> Option<&'static str> {
    let holds = |marks: &[&str]| marks.iter().any(|mark| plain.contains(mark));
    // `\d` and its kind read as a folder and a short name.
    let is_class = |rest: &str| !rest.starts_with(char::is_alphanumeric);
    let has_escape = written.contains('\\')
        && (plain.starts_with(['.', '-', '_'])
            || plain.strip_prefix(['d', 's', 'w']).is_some_and(is_class));
    let extension = plain.rsplit_once('.').map_or("", |(_, last)| last);
    let is_odd = |c: char| "!%<>:=`".contains(c) || !(c.is_ascii() || c.is_alphanumeric());

    Some(if plain.contains(['|', ';', '&']) {
        "lists several names; give each its own rule"
    } else if plain.contains(['[', ']', '{', '}', '(', ')', '^', '+'])
        || plain.find('$') == Some(plain.len() - 1)
        || extension.starts_with(['*', '?'])
        || has_escape
    {
        "looks like a regular expression, but only * and ? are wildcards"
    } else if plain.contains(is_odd) {
        "holds a sign that is no wildcard; only * and ? are"
    } else if plain.starts_with('#') {
        "starts with #, which is part of the name here; use // for a comment"
    } else if !extension.is_empty()
        && holds(&[
            ".bsp", ".bz2", ".nav", ".vmf", ".zip", ".rar", ".7z", ".cfg", ".txt",
        ])
    {
        "has a file's ending; give the map's name alone"
    } else if plain.len() > 5 && plain.bytes().all(|byte| byte.is_ascii_digit()) {
        "looks like a workshop ID; give the map's name"
    } else if plain.find('_') == Some(plain.len() - 1) {
        "must match a whole name; add * to match a prefix"
    } else if ["fix", "keep_boosters", "all", "default"].contains(&plain) {
        "is read as a map's name; \"*\" is every map, and keys go in a map's section"
    } else {
        return None;
    })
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
