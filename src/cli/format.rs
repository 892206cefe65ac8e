//! `--format` and `--json`. Each command has its own list of formats.

use clap::ValueEnum;

pub trait Formats: ValueEnum + Copy + Default + Send + Sync + 'static {
    const JSON: Self;
}

#[derive(clap::Args)]
pub struct FormatArgs<Format: Formats> {
    /// The form of the output
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl<Format: Formats> FormatArgs<Format> {
    pub fn get(&self) -> Format {
        if self.json { Format::JSON } else { self.format }
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum ListFormat {
    #[default]
    Text,
    Json,
}

impl Formats for ListFormat {
    const JSON: Self = Self::Json;
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum GraphFormat {
    #[default]
    Text,
    Json,
    Dot,
}

impl Formats for GraphFormat {
    const JSON: Self = Self::Json;
}
