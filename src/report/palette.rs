//! Colours by meaning. Write `{style}text{style:#}`; a plain palette's styles print nothing.

use anstyle::{AnsiColor, Style};

#[derive(Clone, Copy, Default)]
pub struct Palette {
    pub heading: Style,
    /// The answer that the reader came for: a toolchain, a symbol.
    pub name: Style,
    pub good: Style,
    pub warning: Style,
    pub error: Style,
    pub faint: Style,
}

impl Palette {
    pub fn new(coloured: bool) -> Self {
        if !coloured {
            return Self::default();
        }
        Self {
            heading: Style::new().bold(),
            name: AnsiColor::Cyan.on_default(),
            good: AnsiColor::Green.on_default(),
            warning: AnsiColor::Yellow.on_default().bold(),
            error: AnsiColor::Red.on_default().bold(),
            faint: Style::new().dimmed(),
        }
    }
}
