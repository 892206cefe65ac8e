use crate::audit::rule::Check;
use crate::audit::{Group, Judgement, Level, Rule};
use crate::model::Format;
use crate::release::simulation::LoadOutcome;
use crate::release::{Record, listed};

pub static RULE: Rule = Rule {
    id: "unresolved-symbol",
    group: Group::Loading,
    formats: &[Format::Elf, Format::MachO, Format::Pe],
    level: Some(Level::Error),
    summary: "Every import has a definition",
    help: "\
        A program stops when the loader cannot find a symbol, or a version of one. The rule binds \
        symbols as `binspect deps --bindings` does. It is unknown if a system library, which \
        cannot be seen outside an image, may have them, and for an ELF plug-in, which may get them \
        from its host. A Mach-O or PE import names its library, so there a plug-in fails too. So \
        does a file for musl that imports what only glibc has.\n\n\
        Ship the library that the binary was linked against. For ELF, `-Wl,-z,defs` makes the link \
        fail instead.",
    check: Check::Release(|survey, _| RULE.judge_loads(survey, judge)),
};

fn judge(record: &Record, outcome: &LoadOutcome) -> Judgement {
    if record.module.as_ref().is_none_or(|module| module.linkage.imports.is_empty()) {
        return Judgement::not_applicable("it imports nothing");
    }
    if outcome.is_incomplete {
        return Judgement::unknown("not all of the release could be searched");
    }
    if !outcome.missing_symbols.is_empty() {
        let fix = if record.summary.format == Format::Elf {
            "ship the library that it was linked against, and link with `-Wl,-z,defs`"
        } else {
            "ship the library that it was linked against"
        };
        return Judgement::fail("it imports what none of its libraries defines", fix)
            .because(format_args!("needs {}", listed(&outcome.missing_symbols)));
    }
    if !outcome.doubtful_symbols.is_empty() {
        return Judgement::unknown("the program that loads it may define the rest")
            .because(format_args!("needs {}", listed(&outcome.doubtful_symbols)));
    }
    if outcome.has_unseen_imports {
        return Judgement::unknown("some imports are left to libraries that cannot be seen");
    }
    Judgement::pass("every import has a definition")
}

#[cfg(test)]
mod tests {
    use crate::audit::testing::assert_findings;

    #[test]
    fn only_a_wholly_seen_closure_can_fail() {
        let unseen = "unknown: some imports are left to libraries that cannot be seen";
        assert_findings(
            &super::RULE,
            "",
            &[
                (
                    "dep-symbol.bad",
                    "error: it imports what none of its libraries defines (needs f)",
                ),
                ("dep-whole.ok", "pass: every import has a definition"),
                ("dep.ok", unseen),
                ("dep-missing.bad", unseen),
            ],
        );
    }
}
