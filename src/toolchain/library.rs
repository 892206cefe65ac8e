//! One answer for the members of a static library, or for the modules of a Wasm component.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Identity, Language, Role, Summary, Tool};
use crate::model::{Arch, Format, Kind};

/// Hand-written assembly can look like either compiler's work, so a compiler that only votes show
/// is named beside others only with this share.
const MIN_INFERRED_SHARE: f64 = 0.02;

/// What the members seen so far have in common.
#[derive(Default)]
pub struct Members {
    identity: Identity,
    seen: BTreeSet<(Role, String)>,
    arch: Option<Arch>,
    code_size: u64,
    has_unread_member: bool,
    /// The size of bitcode says little of the code that it will become.
    has_bitcode: bool,
    /// By the compiler's name and version.
    compilers: BTreeMap<String, Work>,
}

/// The members that one compiler built.
struct Work {
    compiler: Tool,
    code_size: u64,
    members: usize,
}

impl Members {
    /// Keeps each tool once, and the first list of modules. The evidence names the member.
    pub fn add(&mut self, name: &str, member: Summary) {
        let named = |tool: Tool| Tool { evidence: format!("{name}: {}", tool.evidence), ..tool };
        self.arch = self.arch.or(member.arch);
        self.code_size = self.code_size.saturating_add(member.code_size.unwrap_or(0));
        self.has_unread_member |= member.code_size.is_none();
        self.has_bitcode |= member.format == Format::Bitcode;
        let count = member.toolchains.len() as u64;
        for compiler in member.toolchains {
            let work = self.compilers.entry(compiler.to_string()).or_insert_with(|| Work {
                compiler: named(compiler),
                code_size: 0,
                members: 0,
            });
            work.code_size = work.code_size.saturating_add(member.code_size.unwrap_or(0) / count);
            work.members += 1;
        }
        let Identity { tools, go, crates, unrecognised } = member.identity;
        for tool in tools {
            if self.seen.insert((tool.role, tool.to_string())) {
                self.identity.tools.push(named(tool));
            }
        }
        self.identity.go = self.identity.go.take().or(go);
        if self.identity.crates.is_empty() {
            self.identity.crates = crates;
        }
        if self.identity.unrecognised.is_empty() {
            self.identity.unrecognised = unrecognised;
        }
    }

    /// A member that could not be read may have code.
    pub fn add_unread(&mut self) {
        self.has_unread_member = true;
    }

    /// Every tool of every member.
    pub fn into_identity(self) -> Identity {
        self.identity
    }

    /// The compilers are ordered by the size of their members' code, but Go comes first.
    pub fn into_library(self) -> Summary {
        let mut works: Vec<Work> = self.compilers.into_values().collect();
        absorb_vague(&mut works, &self.identity.tools);
        let code_size = self.code_size.max(1) as f64;
        let share_of = |work: &Work| work.code_size as f64 / code_size;
        works.sort_by_key(|work| {
            (work.compiler.language() != Language::Go, Reverse((work.code_size, work.members)))
        });
        // Go's objects are not read far enough to tell their size.
        let is_measured =
            !self.has_bitcode && works.iter().all(|work| work.compiler.language() != Language::Go);
        let mut toolchains = Vec::new();
        for work in works {
            let share = share_of(&work);
            let is_vote_alone = work.compiler.inferred && work.compiler.version.is_none();
            if is_vote_alone && share < MIN_INFERRED_SHARE && !toolchains.is_empty() {
                continue;
            }
            let share =
                (is_measured && work.code_size > 0).then(|| (share * 1000.0).round() / 1000.0);
            toolchains.push(Tool { share, ..work.compiler });
        }
        let mut identity = self.identity;
        identity.tools.retain(|tool| tool.role != Role::Compiler);
        identity.tools.sort_by_key(|tool| tool.role);
        identity.tools.splice(0..0, toolchains.iter().cloned());
        Summary {
            format: Format::Archive,
            kind: Kind::Archive,
            arch: self.arch,
            // Without any object, its members are of a kind that is not read here.
            code_size: (self.arch.is_some() && !self.has_unread_member).then_some(self.code_size),
            toolchains,
            identity,
        }
    }
}

/// A member that shows only a family, or only a back end, does not disagree with one that shows
/// more: a Fortran file that calls no runtime has nothing but GCC's habits. That does not hold
/// for a language's runtime, which may be C and is among `tools`.
fn absorb_vague(works: &mut Vec<Work>, tools: &[Tool]) {
    let has_runtime_of = |language: &Tool| {
        tools.iter().any(|tool| tool.role == Role::Runtime && tool.name == language.name)
    };
    let is_exact = |tool: &Tool| tool.version.is_some() || tool.commit.is_some();
    let explains = |known: &Tool, vague: &Tool| {
        let is_same_compiler = known.name == vague.name && is_exact(known);
        let is_front_end = vague.inferred
            && vague.language() == Language::C
            && known.language() != Language::C
            && known.back_end() == vague.back_end()
            && !has_runtime_of(known);
        is_same_compiler || is_front_end
    };
    let vague: Vec<Work> = works.extract_if(.., |work| !is_exact(&work.compiler)).collect();
    // Languages first, since they may explain the rest.
    let (of_c, of_languages): (Vec<Work>, Vec<Work>) =
        vague.into_iter().partition(|work| work.compiler.language() == Language::C);
    for work in of_languages.into_iter().chain(of_c) {
        let explaining = works.iter_mut().filter(|known| explains(&known.compiler, &work.compiler));
        match explaining.max_by_key(|known| known.code_size) {
            Some(known) => {
                known.code_size = known.code_size.saturating_add(work.code_size);
                known.members += work.members;
            }
            None => works.push(work),
        }
    }
}
