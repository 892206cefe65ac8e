//! Rules, and the policy that tunes them.
//!
//! An audit has three phases, each reading only what the one before made. [`inspect`] turns one file
//! into owned [`Record`]s and runs the rules that need nothing else. [`Survey`] collects them and runs
//! the rules that compare files. [`Findings`] applies the policy's levels and waivers.
//!
//! Nothing here looks at the auditing host, so a verdict is the same on every machine.

mod changes;
mod class;
mod findings;
mod floors;
mod folders;
mod inspect;
mod judgement;
mod libc;
mod platform;
mod policy;
mod record;
mod rule;
mod rules;
mod simulation;
mod strings;
mod subject;
mod survey;
#[cfg(test)]
mod testing;

pub use findings::{Finding, Findings};
pub use inspect::{Inspection, inspect};
pub use judgement::{Judgement, Level, Verdict};
pub use policy::{Policy, nearest, starter_policy};
pub use record::Record;
pub use rule::{Group, Rule};
pub use rules::{RULES, rule_named};
pub use survey::Survey;
