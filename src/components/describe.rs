//! The toolchains and the components of a file, from one reading of it.

use super::Component;
use super::marks::markers;
use super::search::ComponentSearch;
use crate::container::{Unopened, universal};
use crate::format::Warnings;
use crate::source::Source;
use crate::toolchain::{self, Description};

/// What [`toolchain::describe`] gives, and the components of each of its summaries.
pub fn describe(source: &Source) -> (Description, Vec<Vec<Component>>) {
    let warnings = Warnings::default();
    let (mut summaries, mut components) = (Vec::new(), Vec::new());
    for slice in universal::slices(source) {
        let mut search = ComponentSearch::default();
        let inspected = slice.and_then(|slice| {
            toolchain::inspect_slice(&slice, &[markers()], &warnings, &mut |evidence, own, _| {
                search.add(evidence, &own.identity);
            })
        });
        match inspected {
            Ok(inspected) => {
                if inspected.unread_members > 0 {
                    warnings.push(Unopened::Members(inspected.unread_members));
                }
                summaries.push(inspected.summary);
                components.push(search.finish());
            }
            Err(cause) => warnings.push(cause),
        }
    }
    (Description { summaries, warnings: warnings.take() }, components)
}
