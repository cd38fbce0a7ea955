//! The one answer to "is it active?", for status, `sm exts list`, the log and the natives.

use nojump_formats::printable;
use nojump_formats::rules_file::RulesFile;

use crate::moves::{Moves, Trouble};
use crate::rules::Rules;
use crate::rules::policy::{Policy, Reason};
use crate::sys::sourcemod::Client;

/// In each method, client 0 stands for the server.
pub struct State<'a> {
    pub policy: &'a Policy,
    pub moves: &'a Moves<Rules>,
    pub rules_file: &'a RulesFile,
}

impl State<'_> {
    /// Why a client would keep a boost, wherever they stood.
    pub fn reason_anywhere(&self, client: Client) -> Option<Reason> {
        (self.policy.reason(client)).or_else(|| self.moves.step_trouble().map(|_| Reason::Fault))
    }

    /// Why a client would keep a boost where they stand.
    pub fn reason(&self, client: Client) -> Option<Reason> {
        self.reason_anywhere(client).or_else(|| {
            let origin = self.moves.roster().get(client)?.origin()?;
            self.policy.is_in_a_box(&origin).then_some(Reason::Box)
        })
    }

    pub fn is_active(&self) -> bool {
        self.reason_anywhere(0).is_none()
    }

    pub fn is_landing_rule_active(&self, client: Client) -> bool {
        self.policy.landing_rule_applies(client) && self.moves.tick_trouble().is_none()
    }

    fn trouble(&self) -> Option<Trouble> {
        match (self.rules_file.error(), self.rules_file.rules()) {
            (Some(error), None) => Some(Trouble::Unavailable(format!(
                "there are no good map rules: {error}"
            ))),
            _ => self.moves.step_trouble(),
        }
    }

    /// What keeps the fix from working, if that needs an operator.
    pub fn fault(&self) -> Option<Trouble> {
        self.trouble().filter(Trouble::is_fault)
    }

    /// The server's state, in words that follow "Fix: ".
    pub fn describe(&self) -> String {
        let pattern = (self.policy.map_rule().as_ref()).map(|rule| printable(&rule.pattern));
        match (self.policy.reason(0), self.trouble(), pattern) {
            (Some(Reason::Off), ..) => "off, because nojump_boost_fix is 0".into(),
            (Some(Reason::Rule), _, Some(it)) => format!("off, because of the map rule \"{it}\""),
            (_, Some(trouble), _) if trouble.is_fault() => format!("off, because {trouble}"),
            (_, Some(trouble), _) => format!("unconfirmed, because {trouble}"),
            (_, None, _) => "active".into(),
        }
    }
}
