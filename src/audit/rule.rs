//! What a rule is made of.

use super::subject::Subject;
use super::{Judgement, Level, Policy, RULES, Record, Survey};
use crate::model::Format;
use crate::scan::Origin;

pub struct Rule {
    pub id: &'static str,
    pub group: Group,
    /// Empty for a rule that judges every format.
    pub formats: &'static [Format],
    /// None for a rule that is off until the policy turns it on.
    pub level: Option<Level>,
    /// One line that states what passes.
    pub summary: &'static str,
    /// Markdown paragraphs: why it matters, what is judged, and the fix.
    pub help: &'static str,
    pub(super) check: Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Keeps an audit that saw nothing from passing. Only its own name turns such a rule down.
    Input,
    Provenance,
    ElfHardening,
    Loading,
    Pe,
    MachO,
    Change,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Input => "Input",
            Self::Provenance => "Provenance",
            Self::ElfHardening => "ELF hardening",
            Self::Loading => "Will it load?",
            Self::Pe => "PE hardening",
            Self::MachO => "Mach-O hardening",
            Self::Change => "Against the previous release",
        }
    }
}

/// What a rule needs to see.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// The bytes of a program or shared library.
    Linked(fn(&Subject<'_, '_>) -> Judgement),
    /// Also those of an object, and of each member of a static library.
    Code(fn(&Subject<'_, '_>) -> Judgement),
    /// Only the record.
    Record(fn(&Record, &Policy) -> Judgement),
    /// All records. It answers with their positions.
    Release(fn(&Survey, &Policy) -> Vec<(usize, Judgement)>),
    /// What did not become a record.
    Input(fn(&Survey) -> Vec<(Origin, Judgement)>),
    /// The previous release and this one. It answers with positions in this one.
    Change(fn(&Survey, &Survey) -> Vec<(usize, Judgement)>),
}

impl Rule {
    pub fn default_level_name(&self) -> &'static str {
        self.level.map_or("off", Level::name)
    }

    /// In [`RULES`].
    pub fn position(&self) -> usize {
        RULES.iter().position(|rule| std::ptr::eq(*rule, self)).expect("every rule is listed")
    }

    pub(super) fn judges(&self, format: Format) -> bool {
        self.formats.is_empty() || self.formats.contains(&format)
    }
}
