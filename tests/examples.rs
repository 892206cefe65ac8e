//! Runs the `console` blocks of the README and the docs. `cargo xtask generate` rewrites their output.

use std::path::Path;

/// Alone in its program, because it changes the working folder.
#[test]
fn generated_output_of_the_examples_is_current() {
    let (project, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let packed = std::fs::read(project.join("testdata/examples/samples.tar.xz")).unwrap();
    tar::Archive::new(lzma_rust2::XzReader::new(&packed[..], true)).unpack(&folder).unwrap();
    std::env::set_current_dir(&folder).unwrap();
    trycmd::TestCases::new()
        .register_bin("binspect", Path::new(env!("CARGO_BIN_EXE_binspect")))
        .case(project.join("README.md"))
        .case(project.join("docs/*.md"));
}
