//! Every console command. A command's usage line is also what its words are checked against.

use std::str::FromStr;

use crate::{
    Result, clients, console, extensions, hooks, hop, inside, load, memory, plugins, registry,
    replay, scenes, server, thread, world,
};

/// In a usage line, NAME is required, [NAME] optional, and [name] or [name=VALUE] an option.
#[rustfmt::skip]
const COMMANDS: &[(&str, Action)] = &[
    ("changelevel MAP", |args| server::change_level(args.word(0))),
    ("echo ...", |args| { println!("{}", args.0.join(" ")); Ok(()) }),
    ("exec FILE", |args| console::exec(args.word(0))),
    ("exit", |_| server::quit()),
    ("map MAP", |args| server::change_level(args.word(0))),
    ("quit", |_| server::quit()),
    ("sm ...", |args| if args.word(0) == "exts" { extensions::menu(args) } else { registry::root_command(args.0) }),
    ("sm_cvar NAME [VALUE]", |args| console::sm_cvar(args.word(0), args.optional(1))),

    ("mock_ramp DEGREES SPEED [jump] [yaw=DEGREES] [base=X,Y,Z] [water] [vz=SPEED] [at=X,Y,Z]", scenes::ramp),
    ("mock_stair HEIGHT SPEED [jump] [yaw=DEGREES] [base=X,Y,Z] [water] [vz=SPEED] [at=X,Y,Z]", scenes::stair),
    ("mock_wall SPEED [jump] [yaw=DEGREES] [base=X,Y,Z] [water] [vz=SPEED] [at=X,Y,Z]", scenes::wall),
    ("mock_booster SLOPE_DEGREES PUSH_SPEED YAW_DEGREES ENTRY_SPEED [at=X,Y,Z]", scenes::booster),
    ("mock_replay FILE", replay::replay),
    ("mock_hop DROP SPEED [duck] [back] [autohop] [base=X,Y,Z] [edge] [launch=SPEED] [hover] [surf] [water] \
      [ladder] [noclip] [teleport] [respawn] [teleport_after] [rngfix] [pad=X,Y,Z] [impulse=X,Y,Z]", hop::hop),
    ("mock_soak N SEED", load::soak),
    ("mock_bench KIND N", load::bench),
    ("mock_time KIND ...", load::time),
    ("mock_tickrate TICKS", |args| world::set_tick_rate(args.number(0)?)),
    ("mock_teleport X,Y,Z [velocity=X,Y,Z]", scenes::teleport),
    ("mock_player", |_| scenes::print_player()),

    ("mock_client N", |args| clients::select(args.number(0)?)),
    ("mock_connect N [NAME]", |args| clients::connect(args.number(0)?, args.optional(1))),
    ("mock_disconnect N", |args| clients::disconnect(args.number(0)?).map(drop)),
    ("mock_hibernate 0|1", |args| { server::HIBERNATING.set(args.number::<u8>(0)? != 0); Ok(()) }),
    ("mock_autoload 0|1", |args| { server::AUTOLOAD.set(args.number::<u8>(0)? != 0); Ok(()) }),
    ("mock_replace_library [FILE]", |args| server::replace_game_library(args.optional(0))),
    ("mock_memory", |_| memory::print()),
    ("mock_registered", |_| { registry::print(); Ok(()) }),

    ("mock_convar NAME VALUE [foreign]", |args| console::create(args.word(0), args.optional(1), args.word(2) == "foreign")),
    ("mock_remove_convar NAME", |args| console::remove(args.word(0))),
    ("mock_command NAME", |args| console::create(args.word(0), None, false)),
    ("mock_plugin NAME FILE [status=N]", plugins::add),
    ("mock_unload_plugins", |_| { plugins::remove_all(); Ok(()) }),
    ("mock_native NAME ...", plugins::native),
    ("mock_listen FORWARD ...", plugins::listen),
    ("mock_unlisten FORWARD", plugins::unlisten),
    ("mock_on_log ...", plugins::on_log),
    ("mock_inside FUNCTION COMMAND ...", inside::arm),
    ("mock_thread SLOT|stop", thread::command),

    ("mock_hook MECHANISM FUNCTION [locked]", hooks::hook),
    ("mock_unhook MECHANISM FUNCTION", hooks::unhook),
    ("mock_hooks", |_| { hooks::print_counts(); Ok(()) }),
];

type Action = fn(Args) -> Result;

/// Runs a command. None if there is no such command.
pub fn run(words: &[String]) -> Option<Result> {
    let (name, given) = words.split_first()?;
    let is_named = |usage: &str| {
        usage
            .split(' ')
            .next()
            .is_some_and(|first| first.eq_ignore_ascii_case(name))
    };
    let (usage, action) = COMMANDS.iter().find(|(usage, _)| is_named(usage))?;
    Some(if fits(usage, given) {
        action(Args(given))
    } else {
        Err(format!("usage: {usage}").into())
    })
}

fn fits(usage: &str, given: &[String]) -> bool {
    let key = |word: &str| word.split_inclusive('=').next().map(str::to_owned);
    let parts = || usage.split(' ').skip(1);
    let required = parts()
        .take_while(|part| !part.starts_with(['[', '.']))
        .count();
    let optional: Vec<_> = parts()
        .skip(required)
        .map(|part| part.trim_matches(['[', ']']))
        .collect();
    given
        .get(required..)
        .is_some_and(|extra| match optional[..] {
            ["..."] => true,
            [only] if !only.contains(char::is_lowercase) => extra.len() <= 1,
            _ => extra
                .iter()
                .all(|word| optional.iter().any(|option| key(option) == key(word))),
        })
}

/// The words after a command's name.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub &'a [String]);

impl<'a> Args<'a> {
    pub fn optional(self, index: usize) -> Option<&'a str> {
        self.0.get(index).map(String::as_str)
    }

    pub fn word(self, index: usize) -> &'a str {
        self.optional(index).unwrap_or_default()
    }

    pub fn number<T: FromStr>(self, index: usize) -> Result<T> {
        parse(self.word(index))
    }

    pub fn has(self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    pub fn option<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        let value = self
            .0
            .iter()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        value.map(parse).transpose()
    }
}

fn parse<T: FromStr>(word: &str) -> Result<T> {
    word.parse()
        .map_err(|_| format!("\"{word}\" is not a valid value").into())
}
