//! The console: its syntax, its buffer, and ConVars.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use region::Protection;

use crate::ffi::{Text, VSTDLIB, c_string};
use crate::{OPTIONS, Result, commands, server};

/// Stops a config file that executes itself.
const MOST_COMMANDS_AT_ONCE: usize = 100_000;

thread_local! {
    static BUFFER: RefCell<VecDeque<Vec<String>>> = RefCell::default();
    static DRAINING: Cell<bool> = const { Cell::new(false) };
}

/// Each of these is a word by itself to the engine, unless it is quoted.
const BREAKS: &str = "{}()':";

/// Splits text into commands, at line ends and semicolons, and those into words. What is queued
/// follows the engine's CCommandBuffer. Typed words may be paths, so `//` and breaks within them stay.
fn parse(text: &str, is_queued: bool) -> Vec<Vec<String>> {
    let ends_word = |rest: &str| {
        rest.starts_with(|letter: char| letter.is_whitespace() || ";\"".contains(letter))
            || is_queued
                && (rest.starts_with("//") || rest.starts_with(|letter| BREAKS.contains(letter)))
    };
    let mut commands = Vec::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut words = Vec::new();
        let mut rest = line.trim();
        while !rest.is_empty() && !rest.starts_with("//") {
            if let Some(after) = rest.strip_prefix(';') {
                commands.push(std::mem::take(&mut words));
                rest = after;
            } else if let Some(quoted) = rest.strip_prefix('"') {
                let (word, after) = quoted.split_once('"').unwrap_or((quoted, ""));
                words.push(word.to_owned());
                rest = after;
            } else {
                let mut ends = rest.char_indices().map(|(index, _)| index).skip(1);
                let end = ends.find(|&index| ends_word(rest) || ends_word(&rest[index..]));
                let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
                words.push(word.to_owned());
                rest = after;
            }
            rest = rest.trim_start();
        }
        commands.push(words);
    }
    commands.retain(|words| !words.is_empty());
    commands
}

fn run(words: &[String]) {
    match commands::run(words) {
        Some(Ok(())) => {}
        Some(Err(error)) => println!("{}: {error}", words[0]),
        None => {
            let value = (words.len() > 1).then(|| words[1..].join(" "));
            if !type_convar(&words[0], value.as_deref()) {
                println!("Unknown command \"{}\"", words[0]);
            }
        }
    }
}

/// Runs commands at once, with no frame between them.
pub fn run_now(text: &str) {
    parse(text, false).iter().for_each(|words| run(words));
}

/// Runs what the operator typed.
pub fn type_line(line: &str) {
    for words in parse(line, false) {
        run(&words);
        server::frame();
    }
}

pub fn queue(text: &str) {
    BUFFER.with_borrow_mut(|buffer| buffer.extend(parse(text, true)));
}

pub fn drain() {
    if DRAINING.replace(true) {
        return;
    }
    let next = || BUFFER.with_borrow_mut(VecDeque::pop_front);
    std::iter::from_fn(next)
        .take(MOST_COMMANDS_AT_ONCE)
        .for_each(|words| run(&words));
    if !BUFFER.take().is_empty() {
        println!("Cbuf_AddText: buffer overflow");
    }
    DRAINING.set(false);
}

/// Puts a config file's commands at the front of the buffer.
pub fn exec(name: &str) -> Result {
    let extension = if name.ends_with(".cfg") { "" } else { ".cfg" };
    let path = OPTIONS.root.join("cfg").join(format!("{name}{extension}"));
    let text = std::fs::read(path).map_err(|_| format!("couldn't exec {name}"))?;
    for words in parse(&String::from_utf8_lossy(&text), true)
        .into_iter()
        .rev()
    {
        BUFFER.with_borrow_mut(|buffer| buffer.push_front(words));
    }
    Ok(())
}

fn type_convar(name: &str, value: Option<&str>) -> bool {
    let value = value.map(c_string);
    (VSTDLIB.mock_type)(
        Text::of(&c_string(name)),
        value.as_deref().map_or(Text::NULL, Text::of),
    )
}

/// Creates a ConVar, or a command if there is no value, as a plugin or another extension would.
pub fn create(name: &str, value: Option<&str>, is_foreign: bool) -> Result {
    let mut page = ManuallyDrop::new(region::alloc(1, Protection::READ_WRITE)?);
    let value = value.map_or(Text::NULL, Text::leaked);
    match (VSTDLIB.mock_create)(page.as_mut_ptr(), Text::leaked(name), value, is_foreign) {
        true => Ok(()),
        false => Err("that name is taken, or there are too many".into()),
    }
}

/// Takes away what `create` made, as its owner's unload would.
pub fn remove(name: &str) -> Result {
    let page = (VSTDLIB.mock_remove)(Text::of(&c_string(name)));
    if page.is_null() {
        return Err("the mock did not create that".into());
    }
    // SAFETY: the page holds only that object, which the console has forgotten.
    Ok(unsafe { region::protect(page, 1, Protection::NONE) }?)
}

pub fn sm_cvar(name: &str, value: Option<&str>) -> Result {
    match (
        (VSTDLIB.mock_value)(Text::of(&c_string(name))).read(),
        value,
    ) {
        (None, _) => println!("[SM] Unable to find cvar: {name}"),
        (Some(current), None) => println!("[SM] Value of cvar \"{name}\": \"{current}\""),
        (Some(_), Some(value)) => {
            println!("[SM] Changed cvar \"{name}\" to \"{value}\".");
            type_convar(name, Some(value));
        }
    }
    Ok(())
}
