use crate::audit::rule::Check;
use crate::audit::{Group, Judgement, Level, Rule};
use crate::deps::PackageKind;
use crate::model::Format;
use crate::release::floors::macos_limit;
use crate::release::simulation::LoadOutcome;
use crate::release::{Record, Survey};

pub static RULE: Rule = Rule {
    id: "macos-mismatch",
    group: Group::Loading,
    formats: &[Format::MachO],
    level: Some(Level::Warning),
    summary: "A bundled library runs on as old a macOS as its program",
    help: "\
        A library that is copied from Homebrew is built for the macOS of the machine that it was \
        on. The program still says that it runs on an older one, where it then fails to start. In \
        a wheel the tag says which macOS is needed, and `platform-claim` judges that.\n\n\
        Build the library with the program's `MACOSX_DEPLOYMENT_TARGET`, or raise the program's.",
    check: Check::Release(|survey, _| {
        RULE.judge_loads(survey, |record, outcome| judge(survey, record, outcome))
    }),
};

fn judge(survey: &Survey, library: &Record, outcome: &LoadOutcome) -> Judgement {
    if library
        .place
        .as_ref()
        .is_some_and(|place| PackageKind::of(&place.package) == PackageKind::Wheel)
    {
        return Judgement::not_applicable("the wheel's tag says which macOS it needs");
    }
    if outcome.users.is_empty() {
        return Judgement::not_applicable("no other file of the release needs it");
    }
    let Some(floor) = &library.floors.macos else {
        return Judgement::unknown("it does not say which macOS it needs");
    };
    let mut evidence = Vec::new();
    let mut is_any_silent = false;
    for user in outcome.users.iter().map(|position| &survey.records[*position]) {
        match &user.floors.macos {
            Some(promised) if floor.exceeds(&macos_limit(promised, user.arch())) => {
                let name = user.name_beside(library);
                evidence.push(format!("it needs macOS {floor}, and {name} only {promised}"));
            }
            Some(_) => {}
            None => is_any_silent = true,
        }
    }
    if !evidence.is_empty() {
        let fix = "build both with the same `MACOSX_DEPLOYMENT_TARGET`";
        return Judgement::fail("it needs a newer macOS than what loads it", fix)
            .because_of_some(evidence);
    }
    if is_any_silent {
        return Judgement::unknown("what loads it does not say which macOS it needs");
    }
    Judgement::pass("it runs wherever what loads it does")
}
