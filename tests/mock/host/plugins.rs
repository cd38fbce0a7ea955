//! What plugins do: be listed, call natives and listen to forwards.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use crate::commands::Args;
use crate::ffi::{SOURCEMOD, Text, with_error};
use crate::registry::{self, Kind};
use crate::world::Vector;
use crate::{Result, console, server};

const PARAM_FLOAT: i32 = 4;
const PARAM_ARRAY: i32 = 9;

#[repr(C)]
pub struct Argument {
    kind: i32,
    /// For an array, its length.
    value: i32,
    array: *const f32,
}

thread_local! {
    /// For each forward, the listener's result and the commands that it runs.
    static LISTENERS: RefCell<HashMap<String, (i32, String)>> = RefCell::default();
    /// What a game-log hook runs.
    static ON_LOG: RefCell<String> = RefCell::default();
    static WITHIN_LOG: Cell<bool> = const { Cell::new(false) };
}

pub fn add(args: Args) -> Result {
    let status = args.option("status")?.unwrap_or(0);
    match (SOURCEMOD.mock_add_plugin)(
        Text::leaked(args.word(0)),
        Text::leaked(args.word(1)),
        status,
    ) {
        true => Ok(()),
        false => Err("there are too many plugins".into()),
    }
}

pub fn remove_all() {
    (SOURCEMOD.mock_remove_plugins)();
}

pub fn native(args: Args) -> Result {
    println!("{}", call_native(args.0, 1)?);
    Ok(())
}

/// Calls the native that `words` name, with the arguments that follow, and describes the outcome.
pub fn call_native(words: &[String], times: u32) -> Result<String> {
    let (words, is_float) = match words.split_last() {
        Some((last, others)) if last == "float" => (others, true),
        _ => (words, false),
    };
    let (name, arguments) = words.split_first().ok_or("which native?")?;
    let native =
        registry::find(Kind::Native, name).ok_or_else(|| format!("{name} is not bound"))?;
    let cell = |number: f32| number.to_bits().cast_signed();
    let mut parameters = vec![i32::try_from(arguments.len())?];
    let mut memory = vec![0];
    for (index, word) in arguments.iter().enumerate() {
        parameters.push(if let Ok(vector) = word.parse::<Vector>() {
            let address = size_of_val(&memory[..]);
            memory.extend(vector.0.map(cell));
            address.try_into()?
        } else if word.contains('.') {
            cell(Args(arguments).number(index)?)
        } else {
            Args(arguments).number(index)?
        });
    }
    let cells = memory.len().try_into()?;
    let (result, error) = with_error(|error, size| {
        (SOURCEMOD.mock_call_native)(
            native,
            parameters.as_ptr(),
            memory.as_mut_ptr(),
            cells,
            times,
            error,
            size,
        )
    });
    Ok(if !error.is_empty() {
        format!("{name} {error}")
    } else if is_float {
        format!("{name} = {:?}", f32::from_bits(result.cast_unsigned()))
    } else {
        format!("{name} = {result}")
    })
}

pub fn on_log(args: Args) -> Result {
    ON_LOG.set(args.0.join(" "));
    Ok(())
}

/// An extension's log line, which a plugin's hook sees.
pub fn log(file_prefix: &str, text: &str) {
    server::log(file_prefix, text);
    if !WITHIN_LOG.replace(true) {
        console::run_now(&ON_LOG.with_borrow(Clone::clone));
        WITHIN_LOG.set(false);
    }
}

pub fn is_heard(forward: &str) -> bool {
    LISTENERS.with_borrow(|listeners| listeners.contains_key(forward))
}

fn update_count(name: &str) {
    if let Some(forward) = registry::find(Kind::Forward, name) {
        (SOURCEMOD.mock_set_listeners)(forward, is_heard(name).into());
    }
}

pub fn listen(args: Args) -> Result {
    let result = args.number(1).ok();
    let commands = args.0[if result.is_some() { 2 } else { 1 }..].join(" ");
    LISTENERS.with_borrow_mut(|listeners| {
        listeners.insert(args.word(0).into(), (result.unwrap_or(0), commands))
    });
    update_count(args.word(0));
    Ok(())
}

pub fn unlisten(args: Args) -> Result {
    LISTENERS
        .with_borrow_mut(|listeners| listeners.remove(args.word(0)))
        .ok_or("nobody listens to that")?;
    update_count(args.word(0));
    Ok(())
}

/// # Safety
/// `arguments` must hold `count` arguments, whose arrays are as long as they say.
pub unsafe extern "C" fn call_listeners(
    forward: Text,
    arguments: *const Argument,
    count: u32,
) -> i32 {
    let name = forward.read().unwrap_or_default();
    let describe = |argument: &Argument| match argument.kind {
        PARAM_FLOAT => format!("{:?}", f32::from_bits(argument.value.cast_unsigned())),
        // SAFETY: the caller's promise.
        PARAM_ARRAY => format!("{:?}", unsafe {
            std::slice::from_raw_parts(argument.array, argument.value as usize)
        }),
        _ => argument.value.to_string(),
    };
    // SAFETY: the caller's promise.
    let arguments = unsafe { std::slice::from_raw_parts(arguments, count as usize) };
    println!(
        "{name}({})",
        arguments
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    );
    let (result, commands) = LISTENERS
        .with_borrow(|listeners| listeners.get(&name).cloned())
        .unwrap_or_default();
    let was_within = WITHIN_FORWARD.replace(true);
    console::run_now(&commands);
    WITHIN_FORWARD.set(was_within);
    result
}

thread_local! {
    static WITHIN_FORWARD: Cell<bool> = const { Cell::new(false) };
}

pub fn is_within_forward() -> bool {
    WITHIN_FORWARD.get()
}
