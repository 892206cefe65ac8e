//! The labels of sites that come in ascending order. Most lie in the same symbol as the one before.

use crate::model::Place;
use crate::symbols::{Index, Label, Names};

pub struct SiteLabels<'l, 'a, 's> {
    index: &'l Index<'a, 's>,
    names: &'l Names,
    /// The site that was looked up last.
    known: Place,
    label: Label<'l>,
    /// Up to this offset, only the label's offset changes.
    end: u64,
}

impl<'l, 'a, 's> SiteLabels<'l, 'a, 's> {
    pub fn new(index: &'l Index<'a, 's>, names: &'l Names) -> Self {
        Self { index, names, known: Place { region: 0, offset: 0 }, label: Label::NONE, end: 0 }
    }

    #[inline(always)]
    pub fn label(&mut self, site: Place) -> Label<'l> {
        if site.region != self.known.region || !(self.known.offset..self.end).contains(&site.offset)
        {
            self.look_up(site);
        }
        let mut label = self.label;
        label.offset = label.offset.wrapping_add_unsigned(site.offset - self.known.offset);
        label
    }

    fn look_up(&mut self, site: Place) {
        let location = self.index.locate_site(site);
        self.known = site;
        self.label = self.names.label(&location);
        // A site outside every region is shown without an offset.
        self.end = if location.outer.is_some() { self.index.end_of_same_names(site) } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Binary;
    use crate::model::Stage;
    use crate::source::Source;
    use crate::testing::samples;

    #[test]
    fn each_place_has_the_label_that_it_has_alone() {
        let mut count = 0;
        for path in samples::entries(&samples::unpacked("relocs")) {
            let source = Source::from_bytes(std::fs::read(&path).unwrap_or_default());
            let Ok(binary) = Binary::parse(&source) else { continue };
            let index = Index::new(&binary, Some(Stage::Link));
            let names = Names::new(&index, false);
            let mut sites = SiteLabels::new(&index, &names);
            for (own, region) in binary.regions().iter().zip(0..) {
                for offset in 0..own.size.min(200) + 2 {
                    let place = Place { region, offset };
                    let alone = names.label(&index.locate_site(place));
                    assert!(sites.label(place) == alone, "{}: {alone}", path.display());
                    count += 1;
                }
            }
        }
        assert!(count > 10_000);
    }
}
