//! The natives of `nojump_boost_fix.inc`.

use crate::Result;
use crate::clients::Client;
use crate::extension::{self, Extension};
use crate::sourcemod::registration::Native;
use crate::sourcemod::{Player, PluginContext};

/// `NoJumpLandingRule`, in the order of its values.
const LANDING_RULES: [Option<bool>; 3] = [None, Some(false), Some(true)];

macro_rules! natives {
    ($($name:literal => $function:ident),* $(,)?) => {
        pub static TABLE: &[Native] = &[
            $(Native::new($name, {
                unsafe extern "C" fn native(context: PluginContext, parameters: *const i32) -> i32 {
                    // SAFETY: SourcePawn passes a count, and then that many parameters.
                    run(&context, unsafe { std::slice::from_raw_parts(parameters.add(1), *parameters as usize) }, $function)
                }
                native
            }),)*
            Native::END,
        ];
    };
}

natives! {
    c"NoJump_IsActive" => is_active,
    c"NoJump_IsClientExempt" => is_client_exempt,
    c"NoJump_SetClientExempt" => set_client_exempt,
    c"NoJump_IsLandingRuleActive" => is_landing_rule_active,
    c"NoJump_GetClientLandingRule" => get_client_landing_rule,
    c"NoJump_SetClientLandingRule" => set_client_landing_rule,
}

fn run(
    context: &PluginContext,
    parameters: &[i32],
    native: fn(&Extension, [i32; 2]) -> Result<i32>,
) -> i32 {
    let parameters = std::array::from_fn(|index| parameters.get(index).copied().unwrap_or(0));
    let outcome = extension::with(|extension| {
        native(extension, parameters).map_err(|error| error.to_string())
    });
    // A reload that fails leaves plugins bound to our natives.
    outcome
        .unwrap_or_else(|| Err("NoJump Boost Fix is not running".into()))
        .unwrap_or_else(|error| {
            context.throw(crate::entry::api(), &error);
            0
        })
}

fn player(extension: &Extension, index: i32) -> Result<Player<'_>> {
    let client = Client::try_from(index)
        .ok()
        .filter(|client| (1..=extension.host.max_clients()).contains(client));
    let client = client.ok_or_else(|| format!("Client index {index} is invalid"))?;
    Ok(extension
        .host
        .player(client)
        .ok_or_else(|| format!("Client {index} is not connected"))?)
}

fn is_active(extension: &Extension, [index, _]: [i32; 2]) -> Result<i32> {
    Ok(if index == 0 {
        extension.is_active()
    } else {
        extension.is_active_for(&player(extension, index)?)
    }
    .into())
}

fn is_client_exempt(extension: &Extension, [index, _]: [i32; 2]) -> Result<i32> {
    Ok(extension
        .policy
        .clients
        .settings(player(extension, index)?.client)
        .exempt
        .into())
}

fn set_client_exempt(extension: &Extension, [index, exempt]: [i32; 2]) -> Result<i32> {
    extension
        .policy
        .clients
        .change(player(extension, index)?.client, |settings| {
            settings.exempt = exempt != 0
        });
    Ok(0)
}

fn is_landing_rule_active(extension: &Extension, [index, _]: [i32; 2]) -> Result<i32> {
    let client = if index == 0 {
        0
    } else {
        player(extension, index)?.client
    };
    Ok(extension.is_landing_rule_active(client).into())
}

fn get_client_landing_rule(extension: &Extension, [index, _]: [i32; 2]) -> Result<i32> {
    let rule = extension
        .policy
        .clients
        .settings(player(extension, index)?.client)
        .landing_rule;
    Ok(LANDING_RULES
        .iter()
        .position(|&value| value == rule)
        .unwrap_or(0) as i32)
}

fn set_client_landing_rule(extension: &Extension, [index, value]: [i32; 2]) -> Result<i32> {
    let rule = LANDING_RULES
        .get(value as usize)
        .ok_or_else(|| format!("Landing rule {value} is invalid"))?;
    extension
        .policy
        .clients
        .change(player(extension, index)?.client, |settings| {
            settings.landing_rule = *rule
        });
    Ok(0)
}
