use crate::audit::rule::Check;
use crate::audit::{Group, Judgement, Level, Policy, Rule};
use crate::deps::file_name;
use crate::model::{Format, terminal_text};
use crate::release::simulation::{Absence, AbsentLibrary, LoadOutcome};
use crate::release::{Record, listed};

pub static RULE: Rule = Rule {
    id: "missing-library",
    group: Group::Loading,
    formats: &[Format::Elf, Format::MachO, Format::Pe],
    level: Some(Level::Warning),
    summary: "Every needed library is shipped or belongs to the system",
    help: "\
        The rule loads each program and plug-in as `binspect deps` does, with only the release in \
        sight, and a package as it is installed. A library counts as the system's if the manylinux \
        or musllinux policy lists it, if macOS or Windows comes with it, if Python or Node has it \
        loaded, or if `[target] libraries` names it. In an image no ELF library does.\n\n\
        It is an error if no user's system can have the library: one that a repair tool copied \
        into a wheel, one that is needed by a path within the release, a Windows program's own \
        DLL, a debug runtime, or a need of an image's program. So is a file in the library's place \
        that cannot be loaded, such as a Git LFS pointer or a link that pip or npm does not make.\n\n\
        The verdict is unknown if another package may bring the library, as for a deb, rpm, apk or \
        conda package, and if the release has it where only a host program or an installer leads.\n\n\
        Ship the library, or correct the run path.",
    check: Check::Release(|survey, policy| {
        RULE.judge_loads(survey, |record, outcome| judge(record, outcome, policy))
    }),
};

fn judge(record: &Record, outcome: &LoadOutcome, policy: &Policy) -> Judgement {
    if record.loading().is_none_or(|loading| loading.needed.is_empty()) {
        return Judgement::not_applicable("it needs no libraries");
    }
    let absent: Vec<&AbsentLibrary> = outcome
        .absent_libraries
        .values()
        .filter(|library| !is_on_target(record, library, policy))
        .collect();
    let Some(worst) = absent.iter().map(|library| library.absence).max() else {
        if outcome.is_incomplete {
            return Judgement::unknown("not all of the release could be searched");
        }
        return Judgement::pass("its libraries are shipped or belong to the system");
    };
    let judgement = if outcome.is_incomplete {
        Judgement::unknown("not all of the release could be searched")
    } else {
        judgement_of(worst)
    };
    let gravest = || absent.iter().filter(|library| library.absence == worst);
    let names = listed(gravest().map(|library| terminal_text(&library.name)));
    let obstacles = gravest().filter_map(|library| {
        let place = library.place.as_ref()?;
        Some(format!(
            "{} is {}",
            terminal_text(file_name(&place.shown)),
            place.obstacle?.description()
        ))
    });
    judgement.because(format_args!("needs {names}")).because_of_some(obstacles)
}

/// The policy cannot help where the loader stops at a file of the release.
fn is_on_target(record: &Record, library: &AbsentLibrary, policy: &Policy) -> bool {
    let comparable = record.module.as_ref().map(|module| module.comparable_name(&library.name));
    let spellings =
        [&library.name, file_name(&library.name), comparable.as_deref().unwrap_or_default()];
    let is_listed = |name: &&[u8]| policy.target.libraries.iter().any(|known| known.matches(name));
    library.absence != Absence::Unusable && spellings.iter().any(is_listed)
}

fn judgement_of(absence: Absence) -> Judgement {
    let error = |message: &'static str, fix: &'static str| {
        Judgement::fail(message, fix).at_level(Level::Error)
    };
    match absence {
        Absence::Redistributable => {
            Judgement::unknown("it counts on the Visual C++ Redistributable being installed")
        }
        Absence::ElsewhereInRelease => Judgement::unknown(
            "its libraries are in the release, but only installing it or a host program leads there",
        ),
        Absence::NotRead => Judgement::unknown("its libraries are not among the audited files"),
        Absence::OtherPackage => Judgement::unknown("another package may bring its libraries"),
        Absence::NotShipped => Judgement::fail(
            "a library that it needs is not found",
            "ship the library where the loader looks, or list it under `[target] libraries`",
        ),
        Absence::Lost => error(
            "a library that only the release can bring is not found",
            "ship the library where the loader looks, or list it under `[target] libraries`",
        ),
        Absence::NotInImage => {
            error("a library that it needs is not found", "install the library in the image")
        }
        Absence::Unusable => error(
            "the file in the place of a library that it needs cannot be loaded",
            "ship the library itself under that name, built for the same CPU",
        ),
        Absence::DebugRuntime => error(
            "it needs a debug runtime, which only developers have",
            "build the release configuration, with `/MD` in place of `/MDd`",
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::audit::testing::assert_findings;

    #[test]
    fn library_is_judged_through_its_program() {
        let pass = "pass: its libraries are shipped or belong to the system";
        let not_found = "warning: a library that it needs is not found (needs libf.so)";
        assert_findings(
            &super::RULE,
            "",
            &[
                ("dep-missing.bad", not_found),
                ("dep-runpath.bad", not_found),
                ("dep.ok", pass),
                (
                    "dep-staged.ok",
                    "unknown: its libraries are in the release, [..] (needs libf.so)",
                ),
                ("dep-rpath.ok", pass),
                ("musl.ok", pass),
                ("image.bad.tar", "error: a library that it needs is not found (needs libc.so.6)"),
            ],
        );
    }

    #[test]
    fn policy_may_name_system_libraries() {
        let policy = "target.libraries = ['libf.so*']";
        assert_findings(&super::RULE, policy, &[("dep-missing.bad", "pass: [..]")]);
    }
}
