//! The bytes of a region, read when they are first asked for.

use std::io::Read;
use std::sync::OnceLock;

use anyhow::Result;

use super::{Binary, Region};
use crate::model::{Place, terminal_text};
use crate::source::MAX_TABLE_SIZE;

/// What [`Binary::peek`] gives at least, where the region has it.
pub const PEEK_SIZE: usize = 4096;
/// What [`Binary::glance`] gives at least, where the region has it.
const GLANCE_SIZE: u64 = 256;
/// A smaller region is read whole.
const PAGED_SIZE: u64 = 1 << 20;
const PAGE_SIZE: u64 = 8 << 10;

impl Binary<'_> {
    /// All the stored bytes of a region, decompressed if need be.
    #[inline]
    pub fn contents(&self, index: u32) -> &[u8] {
        self.region_table().contents[index as usize].get_or_init(|| {
            let region = &self.regions()[index as usize];
            if !region.is_compressed {
                return self.surviving_bytes(region.file).into();
            }
            let what = format_args!("section {}", terminal_text(&region.name));
            self.warnings.keep(what, self.inflate(index as usize)).unwrap_or_default().into()
        })
    }

    fn inflate(&self, index: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.section_reader(index)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The stored bytes from `place` to the end of its region.
    #[inline]
    pub fn contents_from(&self, place: Place) -> &[u8] {
        let start = usize::try_from(place.offset).ok();
        start.and_then(|start| self.contents(place.region).get(start..)).unwrap_or_default()
    }

    /// The first of the bytes from `place` on, without reading all of a large region.
    pub fn peek(&self, place: Place) -> &[u8] {
        let region = self.region(place);
        if !self.is_paged(region) {
            return self.contents_from(place);
        }
        self.surviving_bytes(region.file.skip(place.offset).take(PEEK_SIZE as u64))
    }

    /// The same for a caller that asks very often, and can mostly do with fewer bytes.
    #[inline(always)]
    pub fn glance(&self, place: Place) -> &[u8] {
        let region = self.region(place);
        if !self.is_paged(region) {
            return self.contents_from(place);
        }
        let page_count = || self.source.clip(region.file).size.div_ceil(PAGE_SIZE) as usize;
        let pages = self.region_table().pages[place.region as usize]
            .get_or_init(|| vec![OnceLock::new(); page_count()]);
        let number = place.offset / PAGE_SIZE;
        let Some(page) = usize::try_from(number).ok().and_then(|number| pages.get(number)) else {
            return &[];
        };
        let page = page.get_or_init(|| self.read_page(region, number));
        page.get((place.offset % PAGE_SIZE) as usize..).unwrap_or_default()
    }

    #[inline(always)]
    fn is_paged(&self, region: &Region<'_>) -> bool {
        region.file.size >= PAGED_SIZE
            && !region.is_compressed
            && self.source.size() <= MAX_TABLE_SIZE
    }

    fn read_page(&self, region: &Region<'_>, number: u64) -> Box<[u8]> {
        let range = region.file.skip(number * PAGE_SIZE).take(PAGE_SIZE + GLANCE_SIZE);
        // The range is within the file, so a failure is the source's own, which it reports.
        self.source.to_vec(self.source.clip(range)).unwrap_or_default().into()
    }
}
