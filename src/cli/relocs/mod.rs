//! `binspect relocs`.

mod apply;
mod list;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;

use super::console::{Console, terminal_width};
use super::format::{FormatArgs, ListFormat};
use super::lines::LineArgs;
use super::parts::PartArgs;
use crate::reloc::selection::{Filter, FilterPatterns, RowOptions};
use crate::reloc::{Placement, Status, Verification};
use crate::report::relocs::{Form, ListingOptions};

const FILTERS: &str = "Filters (each may be repeated)";
const LINKING: &str = "Linking";

/// List relocations with both ends named, and compute, apply or verify them
///
/// The site is the patched field, and the target the place that the source code meant; '?' marks a guess.
/// An object is laid out from address 0x10000 unless --section-start says otherwise.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  binspect relocs main.o
  binspect relocs --summary libfoo.so
  binspect relocs --lines --target malloc main.o
  binspect relocs --site 'dispatch*' --target table libfoo.a
  binspect relocs --section-start .text=0x8000000 --defsym puts=0x8010000 --apply placed.o main.o
  binspect relocs --verify --status mismatch app")]
pub struct Args {
    /// Objects, libraries, programs or packages
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Count the records by type, section, site, target and status, and say what they cost at start-up
    #[arg(long, conflicts_with_all = ["explain", "apply", "lines"])]
    summary: bool,

    /// Show each record's formula with its numbers
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    debug: LineArgs,

    #[command(flatten)]
    format: FormatArgs<ListFormat>,

    #[command(flatten)]
    parts: PartArgs,

    /// Only records that patch this section
    #[arg(long, value_name = "GLOB", help_heading = FILTERS)]
    section: Vec<String>,

    /// Only records of this type, such as '*GOT*'
    #[arg(long, value_name = "GLOB", help_heading = FILTERS)]
    r#type: Vec<String>,

    /// Only records in this symbol, or at this symbol+offset
    #[arg(long, value_name = "GLOB", help_heading = FILTERS)]
    site: Vec<String>,

    /// Only records that refer to this symbol, symbol+offset or string
    #[arg(long, value_name = "GLOB", help_heading = FILTERS)]
    target: Vec<String>,

    /// Only records with this status or verdict
    #[arg(long, value_name = "NAME", help_heading = FILTERS, ignore_case = true, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(Status::NAMES.into_iter().chain(Verification::NAMES)))]
    status: Vec<String>,

    /// Put an object's section at an address, which is in hex as for ld
    #[arg(long, value_name = "SECTION=ADDRESS", help_heading = LINKING, value_parser = |text: &str| assignment(text, 16))]
    section_start: Vec<(String, u64)>,

    /// Give a symbol an address
    #[arg(long, value_name = "SYMBOL=ADDRESS", help_heading = LINKING, value_parser = |text: &str| assignment(text, 10))]
    defsym: Vec<(String, u64)>,

    /// Compute what the loader writes when a linked file starts at this address, in hex
    #[arg(long, value_name = "ADDRESS", help_heading = LINKING, value_parser = address_in_hex)]
    base: Option<u64>,

    /// Write a copy of the file with its fields patched, if every record can be
    #[arg(long, value_name = "OUT", help_heading = LINKING,
          conflicts_with_all = ["section", "type", "site", "target", "status", "verify", "lines", "debug_dir"])]
    apply: Option<PathBuf>,

    /// With --apply, write the copy even if some records cannot be applied
    #[arg(long, requires = "apply", help_heading = LINKING)]
    partial: bool,

    /// Check a program that was linked with --emit-relocs against its own records
    #[arg(long, help_heading = LINKING, conflicts_with_all = ["section_start", "defsym", "base"])]
    verify: bool,
}

fn number(text: &str, radix: u32) -> Result<u64, String> {
    let digits = text.trim().replace('_', "").to_ascii_lowercase();
    let (digits, radix) =
        digits.strip_prefix("0x").map_or((&digits[..], radix), |digits| (digits, 16));
    u64::from_str_radix(digits, radix)
        .map_err(|_| format!("'{text}' is not an address such as 0x1000"))
}

fn assignment(text: &str, radix: u32) -> Result<(String, u64), String> {
    let (name, address) = text.rsplit_once('=').ok_or("expected NAME=ADDRESS")?;
    Ok((name.trim().to_owned(), number(address, radix)?))
}

/// An argument such as `--base`.
pub(super) fn address_in_hex(text: &str) -> Result<u64, String> {
    number(text, 16)
}

/// What the arguments mean.
struct Plan<'a> {
    args: &'a Args,
    placement: Placement,
    rows: RowOptions<'a>,
    listing: ListingOptions,
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    let by_name = |pairs: &[(String, u64)]| {
        pairs.iter().map(|(name, address)| (name.clone().into(), *address)).collect()
    };
    let filter = Filter::new(&FilterPatterns {
        sections: &args.section,
        types: &args.r#type,
        sites: &args.site,
        targets: &args.target,
        outcomes: &args.status,
    });
    let filter = filter.context("a filter is wrong")?;
    let plan = Plan {
        args: &args,
        placement: Placement {
            section_starts: by_name(&args.section_start),
            symbols: by_name(&args.defsym),
            base: args.base,
        },
        rows: RowOptions {
            filter: &filter,
            demangles: !args.parts.no_demangle,
            verifies: args.verify,
        },
        listing: ListingOptions {
            form: form(&args),
            palette: console.palette,
            explains: args.explain,
        },
    };
    match &args.apply {
        Some(out) => apply::run(&plan, out, console),
        None => list::run(&plan, console),
    }
}

fn form(args: &Args) -> Form {
    if args.format.get() == ListFormat::Json {
        return Form::Json;
    }
    terminal_width().map_or(Form::Columns, Form::Terminal)
}

/// A misspelt section would otherwise get a default address in silence.
fn check_placed(placement: &Placement, placed: &BTreeSet<Vec<u8>>) -> Result<()> {
    match placement.section_starts.keys().filter(|name| !placed.contains(*name)).min() {
        Some(name) => {
            bail!("--section-start: there is no section {}", String::from_utf8_lossy(name))
        }
        None => Ok(()),
    }
}
