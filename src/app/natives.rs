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
        let rule = setting("Landing rule", value)?;
        choose(it, index, |own| own.landing_rule = rule)
    },
    c"NoJump_GetReason" or Reason::Fault => |it, [index, _]| Ok(it.state().reason(client_or_server(it, index)?).map_or(0, |reason| reason as i32)),
    c"NoJump_IsEnabledForClient" => |it, [index, _]| Ok(it.state().reason_anywhere(client(it, index)?).is_none().into()),
    c"NoJump_GetClientFix" => |it, [index, _]| value_of(choices(it, index)?.fix),
    c"NoJump_SetClientFix" => |it, [index, value]| {
        let fix = setting("Setting", value)?;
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
    let (main, given) = unsafe {
        (
            MainThread::assume(),
            std::slice::from_raw_parts(parameters.add(1), *parameters as usize),
        )
    };
    let parameters = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    let (host, error) = match loaded::quietly(main, |it| {
        native(it, parameters).map_err(|error| (it.host, error))
    })? {
        Ok(answer) => return Some(answer),
        Err(failure) => failure,
    };
    // SAFETY: the caller's promise.
    guard::contain(|| unsafe { host.throw(context, &error) });
    loaded::write_log(main);
    None
}

fn client(extension: &Extension, index: i32) -> Result<Client, String> {
    let client = Client::try_from(index)
        .ok()
        .filter(|client| (1..=extension.host.max_clients()).contains(client));
    let client = client.ok_or_else(|| format!("Client index {index} is invalid"))?;
    let player = extension
        .host
        .player(client)
        .ok_or_else(|| format!("Client {index} is not connected"))?;
    Ok(player.client)
}

fn client_or_server(extension: &Extension, index: i32) -> Result<Client, String> {
    if index == 0 {
        Ok(0)
    } else {
        client(extension, index)
    }
}

fn choices(extension: &Extension, index: i32) -> Result<Choices, String> {
    Ok(extension.policy.choices(client(extension, index)?))
}

fn choose(extension: &Extension, index: i32, change: impl FnOnce(&mut Choices)) -> Answer {
    let client = client(extension, index)?;
    let mut choices = extension.policy.choices(client);
    change(&mut choices);
    extension.choose(client, choices);
    Ok(0)
}

fn setting(name: &str, value: i32) -> Result<Option<bool>, String> {
    SETTINGS
        .get(value as usize)
        .copied()
        .ok_or_else(|| format!("{name} {value} is invalid"))
}

fn value_of(setting: Option<bool>) -> Answer {
    Ok(SETTINGS
        .iter()
        .position(|&listed| listed == setting)
        .unwrap_or(0) as i32)
}

fn box_coordinate(extension: &Extension, [number, index]: [i32; 2]) -> Answer {
    let bounds = extension.policy.boxes().get(number as usize).copied();
    let bounds = bounds.ok_or_else(|| format!("Box {number} is invalid"))?;
    let coordinate = [bounds.min, bounds.max]
        .as_flattened()
        .get(index as usize)
        .copied();
    Ok(coordinate
        .ok_or_else(|| format!("Index {index} is invalid"))?
        .to_bits() as i32)
}
