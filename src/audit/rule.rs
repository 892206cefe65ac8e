//! What a rule is made of.

use super::subject::Subject;
use super::{Audit, Judgement, Level, Policy, RULES};
use crate::model::{Format, Kind};
use crate::release::simulation::LoadOutcome;
use crate::release::{Class, Record, Survey};
use crate::scan::Origin;

/// One thing that a release can get wrong: how it is judged, and how that is explained.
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

/// A chapter of the reference.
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
    /// Of equally grave findings, those that keep a release from running are read first.
    pub(super) fn urgency(self) -> u8 {
        match self {
            Self::Input => 3,
            Self::Loading => 2,
            Self::Change => 1,
            _ => 0,
        }
    }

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
    /// The previous release and this one.
    Change(fn(&Audit, &Audit, &Policy) -> Vec<(RulingSubject, Judgement)>),
}

/// What a judgement is about.
pub(super) enum RulingSubject {
    /// The record at this position.
    Record(usize),
    /// A file that has no record in this release.
    Other(Origin),
}

/// One rule's judgement.
pub(super) struct Ruling {
    pub rule: &'static Rule,
    pub judgement: Judgement,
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

    /// Each record of a format that the rule is about, with its position.
    pub(super) fn records_of<'s>(
        &self,
        survey: &'s Survey,
    ) -> impl Iterator<Item = (usize, &'s Record)> {
        survey.records.iter().enumerate().filter(|(_, record)| self.judges(record.summary.format))
    }

    /// Judges each of those records by how its simulated load came out.
    pub(super) fn judge_loads(
        &self,
        survey: &Survey,
        judge: impl Fn(&Record, &LoadOutcome) -> Judgement,
    ) -> Vec<(usize, Judgement)> {
        let outcomes = &survey.simulation().outcomes;
        self.records_of(survey)
            .map(|(position, record)| (position, judge(record, &outcomes[position])))
            .collect()
    }

    /// The verdict on a binary that is not of the sort that the rule is about.
    pub(super) fn exemption(&self, record: &Record) -> Option<Judgement> {
        let kind = record.summary.kind;
        if kind == Kind::Debug {
            return Some(Judgement::not_applicable("it holds only debug information"));
        }
        if matches!(kind, Kind::Object | Kind::Archive) && !self.judges_objects() {
            return Some(Judgement::not_applicable("it is not linked yet"));
        }
        if !self.judges_class(record.class) {
            return Some(Judgement::not_applicable(record.class.description()));
        }
        let packer = record.summary.identity.packer()?;
        Some(Judgement::unknown(format!("it is packed with {}", packer.name)))
    }

    fn judges_objects(&self) -> bool {
        match self.check {
            Check::Code(_) => true,
            Check::Linked(_) => false,
            _ => self.group == Group::Provenance,
        }
    }

    fn judges_class(&self, class: Class) -> bool {
        match self.group {
            Group::Provenance => true,
            // Windows maps an assembly as it does any other image.
            Group::Pe => matches!(class, Class::Native | Class::Managed),
            _ => class == Class::Native,
        }
    }
}
