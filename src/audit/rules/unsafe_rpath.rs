use crate::audit::folders::Folder;
use crate::audit::rule::Check;
use crate::audit::{Group, Judgement, Level, Rule, fix};
use crate::container::TreeNode;
use crate::deps::below_conda_prefix;
use crate::model::{Format, terminal_text};
use crate::release::Record;
use crate::release::simulation::LoadOutcome;

pub static RULE: Rule = Rule {
    id: "unsafe-rpath",
    group: Group::Loading,
    formats: &[Format::Elf, Format::MachO],
    level: Some(Level::Error),
    summary: "Run paths lead to no folder that others control",
    help: "\
        An empty or relative run path loads libraries from the working folder, and one in a \
        temporary, home or build folder from wherever a user puts them. A folder that an image \
        itself has passes, unless it is a temporary one. dyld uses a run path only for names that \
        start with `@rpath`, so one that it never comes to is only a warning.\n\n\
        Use a path from `$ORIGIN` or `@loader_path`, such as `-Wl,-rpath,'$ORIGIN/../lib'`.",
    check: Check::Release(|survey, _| RULE.judge_loads(survey, judge)),
};

const TOKENS: [&[u8]; 5] =
    [b"$ORIGIN", b"${ORIGIN}", b"@loader_path", b"@executable_path", b"@@HOMEBREW_"];

fn judge(record: &Record, outcome: &LoadOutcome) -> Judgement {
    let is_macho = record.summary.format == Format::MachO;
    let (mut searched, mut unused) = (Vec::new(), Vec::new());
    for list in record.loading().iter().flat_map(|loading| [&loading.rpath, &loading.runpath]) {
        // Loaders ignore a run path that is empty as a whole, as patchelf may leave it.
        if matches!(&list[..], [only] if only.is_empty()) {
            continue;
        }
        for (position, entry) in list.iter().enumerate() {
            let Some(fault) = fault(record, entry) else { continue };
            let line = format!("\"{}\" is {fault}", terminal_text(entry));
            if !is_macho || outcome.searched_run_paths.contains(&position) {
                searched.push(line);
            } else {
                unused.push(line);
            }
        }
    }
    let message = "its run path has a folder that others may control";
    if !searched.is_empty() {
        let base = if is_macho { "@loader_path/../lib" } else { "'$ORIGIN/../lib'" };
        let flag = fix::link_with(record, &format!("-rpath,{base}"));
        let fix = format!("remove the entry, and if one is needed, {flag}");
        return Judgement::fail(message, fix).because_of(searched);
    }
    if !unused.is_empty() {
        let message = format!("{message}, though nothing is loaded through it");
        let fix = "remove the entry with `install_name_tool -delete_rpath`";
        return Judgement::fail(message, fix).because_of(unused).at_level(Level::Warning);
    }
    Judgement::pass("it has no unsafe run path")
}

fn fault(record: &Record, entry: &[u8]) -> Option<&'static str> {
    if TOKENS.iter().any(|token| entry.starts_with(token)) {
        return None;
    }
    if entry.is_empty() {
        return Some("empty, which means the working folder");
    }
    if !entry.starts_with(b"/") {
        return Some("relative to the working folder");
    }
    let folder = Folder::of(entry)?;
    if let Some(package) = record.place.as_ref().map(|place| &place.package) {
        let is_in_image = package.tree.is_root
            && matches!(package.tree.resolve(entry), Some((_, TreeNode::Folder(_))));
        if (is_in_image && folder != Folder::Temporary)
            || below_conda_prefix(package, entry).is_some()
        {
            return None;
        }
    }
    Some(folder.description())
}

#[cfg(test)]
mod tests {
    use crate::audit::testing::assert_findings;

    #[test]
    fn temporary_relative_and_empty_entries_fail() {
        assert_findings(
            &super::RULE,
            "",
            &[
                ("rpath-tmp.bad", "error: [..] may control (\"/tmp[..]\" is a temporary folder)"),
                ("rpath-rel.bad", "error: [..] is relative to the working folder)"),
                ("rpath-empty.bad", "error: [..](\"\" is empty, which means the working folder)"),
                (
                    "macho-rpath.bad",
                    "warning: [..] through it (\"/Users/ci/build\" is a home folder)",
                ),
                ("rpath.ok", "pass: it has no unsafe run path"),
                ("macho.ok", "pass: it has no unsafe run path"),
            ],
        );
    }
}
