//! Files that hold binaries. Each container yields its members and never looks inside them.
//!
//! Start with [`kinds`], which lists every kind of container and says how it is recognised.
//!
//! - Static libraries, universal files and Wasm components count as binaries themselves, and
//!   [`for_each_part`] takes them apart.
//! - Everything else is a package: [`package::open`] turns one into an [`Archive`], which is the
//!   tree of files that unpacking it would give.
//! - A program or script may carry a package too: see [`Payload`].
//! - What is recognised and cannot be looked into is an [`Unopened`].

pub mod ar;
mod archive;
mod asar;
mod cab;
mod claims;
mod codec;
pub mod component;
mod conda;
mod content;
mod cpio;
mod deb;
mod digest;
mod fields;
mod glance;
pub mod image;
mod kinds;
mod limits;
mod listing;
mod msi;
pub mod package;
mod parts;
mod payload;
mod pyinstaller;
mod rpm;
mod seven_zip;
mod size;
mod squashfs;
mod stream;
mod tar;
mod tree;
pub mod universal;
mod unopened;
mod xar;
mod zip;

pub use archive::Archive;
pub use claims::Claims;
pub use content::Content;
pub use digest::sha256;
pub use glance::{Glance, NonBinary};
pub use limits::{Budget, Limits};
pub use listing::is_named_like_a_pdb;
pub use parts::{Part, for_each_part};
pub use payload::Payload;
pub use size::Size;
pub use tree::{Tree, TreeNode};
pub use unopened::Unopened;
