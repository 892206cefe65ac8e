//! The library behind the `binspect` program.

mod arch;
