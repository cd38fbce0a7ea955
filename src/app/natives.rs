//! The natives of `nojump_boost_fix.inc`. They take only cells, and so no slot that could move.

use super::extension::Extension;
use super::loaded;
use crate::rules::policy::{Choices, Reason};
use crate::sys::guard;
use crate::sys::sourcemod::registration::Native;
use crate::sys::sourcemod::{Client, IPluginContext};
use crate::sys::thread::MainThread;

/// `NoJumpFix` and `NoJumpLandingRule`, in the order of their values.
const SETTINGS: [Option<bool>; 3] = [None, Some(false), Some(true)];

type Answer = Result<i32, String>;

macro_rules! natives {
    ($($name:literal $(or $stopped:expr)? => $function:expr,)*) => {
        pub static TABLE: &[Native] = &[
            $(Native::new($name, {
                unsafe extern "C" fn native(context: IPluginContext, parameters: *const i32) -> i32 {
                    // SAFETY: these are SourcePawn's arguments.
                    unsafe { run(context, parameters, $function).unwrap_or(0 $(+ $stopped as i32)?) }
                }
                native
            }),)*
            Native::END,
        ];
    };
}

// A reload that fails leaves plugins bound to these. Then each gives 0, or the value after `or`.
natives! {
    c"NoJump_IsActive" => |it, [index, _]| Ok(it.state().reason(client_or_server(it, index)?).is_none().into()),
    c"NoJump_IsClientExempt" => |it, [index, _]| Ok((choices(it, index)?.fix == Some(false)).into()),
    c"NoJump_SetClientExempt" => |it, [index, exempt]| choose(it, index, |own| own.fix = (exempt != 0).then_some(false)),
    c"NoJump_IsLandingRuleActive" => |it, [index, _]| Ok(it.state().is_landing_rule_active(client_or_server(it, index)?).into()),
    c"NoJump_GetClientLandingRule" => |it, [index, _]| value_of(choices(it, index)?.landing_rule),
    c"NoJump_SetClientLandingRule" => |it, [index, value]| {
        let rule = pick("Landing rule", &SETTINGS, value)?;
        choose(it, index, |own| own.landing_rule = rule)
    },
    c"NoJump_GetReason" or Reason::Fault => |it, [index, _]| Ok(it.state().reason(client_or_server(it, index)?).map_or(0, |reason| reason as i32)),
    c"NoJump_IsEnabledForClient" => |it, [index, _]| Ok(it.state().reason_anywhere(client(it, index)?).is_none().into()),
    c"NoJump_GetClientFix" => |it, [index, _]| value_of(choices(it, index)?.fix),
    c"NoJump_SetClientFix" => |it, [index, value]| {
        let fix = pick("Setting", &SETTINGS, value)?;
        choose(it, index, |own| own.fix = fix)
    },
    c"NoJump_GetBoxCount" => |it, _| Ok(it.policy.boxes().len() as i32),
    c"NoJump_GetBoxCoordinate" => box_coordinate,
}

/// None if we are not running, or it raised an error.
///
/// # Safety
/// These are a native's arguments: `parameters` holds a count, and then that many.
unsafe fn run(
    context: IPluginContext,
    parameters: *const i32,
    native: fn(&Extension, [i32; 2]) -> Answer,
) -> Option<i32> {
    // SAFETY: the caller's promise.
    let (main, count) = unsafe { (MainThread::assume(), *parameters as usize) };
    // SAFETY: as above.
    let parameter = |at| unsafe { *parameters.add(at) };
    let given = [1, 2].map(|at| if at <= count { parameter(at) } else { 0 });
    let answer = loaded::quietly(main, |it| {
        native(it, given).map_err(|error| (it.host, error))
    })?;
    if let Err((host, error)) = &answer {
        // SAFETY: as above.
        guard::contain(|| unsafe { host.throw(context, error) });
        loaded::write_log(main);
    }
    answer.ok()
}

fn client(Extension { host, .. }: &Extension, index: i32) -> Result<Client, String> {
    if !(1..=host.max_clients().into()).contains(&index) {
        return Err(format!("Client index {index} is invalid"));
    }
    let client = host.player(index as Client).map(|player| player.client);
    client.ok_or_else(|| format!("Client {index} is not connected"))
}

fn client_or_server(extension: &Extension, index: i32) -> Result<Client, String> {
    match index {
        0 => Ok(0),
        _ => client(extension, index),
    }
}

fn choices(extension: &Extension, index: i32) -> Result<Choices, String> {
    Ok(extension.policy.choices(client(extension, index)?))
}

fn choose(extension: &Extension, index: i32, change: impl FnOnce(&mut Choices)) -> Answer {
    let mut choices = choices(extension, index)?;
    change(&mut choices);
    extension.choose(index as Client, choices);
    Ok(0)
}

fn pick<T: Copy>(name: &str, choices: &[T], index: i32) -> Result<T, String> {
    (choices.get(index as usize).copied()).ok_or_else(|| format!("{name} {index} is invalid"))
}

fn value_of(setting: Option<bool>) -> Answer {
    Ok(SETTINGS.iter().position(|&it| it == setting).unwrap_or(0) as i32)
}

fn box_coordinate(extension: &Extension, [number, index]: [i32; 2]) -> Answer {
    let bounds = pick("Box", &extension.policy.boxes(), number)?;
    Ok(pick("Index", bounds.corners().as_flattened(), index)?.to_bits() as i32)
}
