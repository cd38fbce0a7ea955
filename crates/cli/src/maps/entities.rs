//! The entity lump, read as the game reads it: bytes in no particular encoding, with no escapes.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use glam::{Affine3A, EulerRot, Mat3, Vec3};

/// Twice what the engine has room for.
const MAX_ENTITIES: usize = 1 << 15;
const MAX_PAIRS: usize = 1 << 20;
/// The game cuts keys and values to this length.
const MAX_TOKEN: usize = 2047;

#[derive(Default)]
pub struct Entity<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> Entity<'a> {
    /// A key that is set twice keeps its last value.
    pub fn text(&self, key: &str) -> Cow<'a, str> {
        self.all(key).next_back().unwrap_or_default()
    }

    /// Every value of a key that may be set many times, as an output is.
    pub fn all(&self, key: &str) -> impl DoubleEndedIterator<Item = Cow<'a, str>> {
        let pairs = self.0.iter();
        let named = pairs.filter(move |(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
        named.map(|(_, value)| String::from_utf8_lossy(value))
    }

    pub fn class(&self) -> String {
        self.text("classname").to_ascii_lowercase()
    }

    pub fn number(&self, key: &str) -> f32 {
        leading_number(&self.text(key))
    }

    pub fn has_any_flag(&self, flags: u32) -> bool {
        self.number("spawnflags") as i64 & i64::from(flags) != 0
    }

    pub fn starts_disabled(&self) -> bool {
        self.number("StartDisabled") != 0.0
    }

    fn vector(&self, key: &str) -> Vec3 {
        leading_vector(&self.text(key))
    }

    /// From a key that holds pitch, yaw and roll in degrees.
    pub fn rotation(&self, key: &str) -> Mat3 {
        let [pitch, yaw, roll] = self.vector(key).to_array().map(f32::to_radians);
        Mat3::from_euler(EulerRot::ZYX, yaw, pitch, roll)
    }

    /// The index of its brush model, whose coordinates are relative to [`Self::placement`].
    pub fn model(&self) -> Option<usize> {
        self.text("model").strip_prefix('*')?.trim().parse().ok()
    }

    pub fn placement(&self) -> Affine3A {
        let rotation = match self.class().as_str() {
            // These zero their angles when they spawn.
            "func_wall"
            | "func_wall_toggle"
            | "func_conveyor"
            | "func_breakable"
            | "func_breakable_surf"
            | "func_plat"
            | "func_platrot" => Mat3::IDENTITY,
            _ => self.rotation("angles"),
        };
        Affine3A::from_mat3_translation(rotation, self.vector("origin"))
    }

    /// Whether its brushes stop a player when the round starts.
    pub fn is_solid(&self) -> bool {
        let passable_flags = match self.class().as_str() {
            "func_brush" | "func_monitor" | "func_reflective_glass" => {
                const NEVER: i32 = 1;
                const ALWAYS: i32 = 2;
                let solidity = self.number("Solidity") as i32;
                return solidity == ALWAYS || (solidity != NEVER && !self.starts_disabled());
            }
            "func_wall"
            | "func_breakable"
            | "func_breakable_surf"
            | "func_button"
            | "func_lod"
            | "func_plat"
            | "func_platrot"
            | "func_pushable"
            | "func_physbox_multiplayer" => 0,
            "func_wall_toggle" | "func_rot_button" | "momentary_rot_button" => 1,
            "func_conveyor" => 2,
            "func_door" | "func_door_rotating" => 4 | 8,
            "func_movelinear" | "func_train" | "func_tracktrain" | "func_tanktrain" => 8,
            "func_rotating" => 64,
            "func_physbox" => 0x4000,
            _ => return false,
        };
        !self.has_any_flag(passable_flags)
    }
}

/// Like C's `atof` into a float: "1500 ups" is 1500, and anything else is 0.
pub fn leading_number(text: &str) -> f32 {
    const MAX_DIGITS: usize = 64;
    let text = text.trim_start();
    let mut prefixes = (1..=text.len().min(MAX_DIGITS)).rev();
    let number = prefixes.find_map(|end| text.get(..end)?.parse::<f32>().ok());
    number.filter(|number| number.is_finite()).unwrap_or(0.0)
}

pub fn leading_vector(text: &str) -> Vec3 {
    let mut numbers = text.split_ascii_whitespace().map(leading_number);
    Vec3::from_array(std::array::from_fn(|_| numbers.next().unwrap_or(0.0)))
}

enum Token<'a> {
    Open,
    Close,
    Text(&'a [u8]),
}

fn next_token<'a>(rest: &mut &'a [u8]) -> Option<Token<'a>> {
    fn split_off_until<'a>(rest: &mut &'a [u8], is_end: impl Fn(u8) -> bool) -> &'a [u8] {
        let end = rest.iter().position(|&byte| is_end(byte));
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
        *rest = after;
        &text[..text.len().min(MAX_TOKEN)]
    }
    loop {
        match **rest {
            [] | [0, ..] => return None,
            [b'/', b'/', ..] => _ = split_off_until(rest, |byte| byte == b'\n'),
            [b'"', ..] => {
                rest.split_off_first();
                let text = split_off_until(rest, |byte| byte == b'"');
                rest.split_off_first();
                return Some(Token::Text(text));
            }
            [brace @ (b'{' | b'}'), ..] => {
                rest.split_off_first();
                return Some(if brace == b'{' {
                    Token::Open
                } else {
                    Token::Close
                });
            }
            [byte, ..] if !byte.is_ascii_graphic() => _ = rest.split_off_first(),
            _ => {
                let ends_word = |byte: u8| !byte.is_ascii_graphic() || b"{}".contains(&byte);
                return Some(Token::Text(split_off_until(rest, ends_word)));
            }
        }
    }
}

pub fn parse(mut text: &[u8]) -> Result<Vec<Entity<'_>>> {
    let (mut entities, mut pairs) = (Vec::new(), 0);
    while let Some(token) = next_token(&mut text) {
        let number = entities.len() + 1;
        ensure!(
            matches!(token, Token::Open),
            "entity {number} does not begin with {{"
        );
        ensure!(
            number <= MAX_ENTITIES,
            "over the limit of {MAX_ENTITIES} entities"
        );
        let (mut entity, mut pending_key) = (Entity::default(), None);
        loop {
            match next_token(&mut text) {
                None => bail!("the entity text ends inside entity {number}"),
                Some(Token::Close) => break,
                Some(Token::Open) => {}
                Some(Token::Text(word)) => match pending_key.take() {
                    None => pending_key = Some(word),
                    Some(key) => {
                        pairs += 1;
                        ensure!(
                            pairs <= MAX_PAIRS,
                            "over the limit of {MAX_PAIRS} entity keys"
                        );
                        entity.0.push((key, word));
                    }
                },
            }
        }
        entities.push(entity);
    }
    ensure!(!entities.is_empty(), "it has no entities");
    Ok(entities)
}
