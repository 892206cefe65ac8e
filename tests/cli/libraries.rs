//! Static libraries are whole or damaged.

use crate::support::{samples, scratch, tar_of};

fn sample(name: &str) -> Vec<u8> {
    samples("packages").read(name)
}

#[test]
fn thin_archive_is_read_from_beside_it() {
    samples("packages").run("symbols thin/libthin.a").ends(0).prints("first").prints("second");
    let folder = scratch()
        .with("libthin.a", sample("thin/libthin.a"))
        .with("objects/first.o", sample("thin/objects/first.o"));
    folder.run("symbols libthin.a").ends(2).prints("first").complains("objects/second.o");
}

#[test]
fn thin_archive_takes_in_the_members_of_an_ordinary_one() {
    samples("packages").run("symbols libouter.a").ends(0).prints("libouter.a!/libtwo.a(second.o)");
}

#[test]
fn library_in_place_of_a_thin_archives_member_is_called_one() {
    let folder = scratch()
        .with("libthin.a", sample("thin/libthin.a"))
        .with("objects/first.o", sample("thin/objects/first.o"))
        .with("objects/second.o", sample("libtwo.a"));
    folder.run("version libthin.a").ends(2).complains("a static library inside another");
}

#[test]
fn cut_thin_archive_is_damage() {
    let thin = sample("thin/libthin.a");
    let mut folder = scratch();
    for name in ["objects/first.o", "objects/second.o"] {
        folder = folder.with(name, sample(&format!("thin/{name}")));
    }
    for size in (69..thin.len()).step_by(20).chain([thin.len() - 60]) {
        folder = folder.with("cut.a", &thin[..size]);
        folder.run("version cut.a").ends(2).complains("thin archive");
    }
}

#[test]
fn thin_archive_in_a_package_finds_its_members_only_there() {
    let [thin, first, second] = ["libthin.a", "objects/first.o", "objects/second.o"]
        .map(|name| sample(&format!("thin/{name}")));
    let members =
        [("libthin.a", &thin[..]), ("objects/first.o", &first), ("objects/second.o", &second)];
    let folder = scratch()
        .with("whole.tar", tar_of(&members))
        .with("short.tar", tar_of(&members[..2]))
        .with("objects/second.o", &second);
    folder.run("audit whole.tar").ends(0);
    folder.run("audit short.tar").ends(2).prints("not an object in the package");
}

#[test]
fn cut_or_zeroed_member_is_damage() {
    let library = sample("libtwo.a");
    let header = memchr::memmem::rfind(&library, b"second.o/").unwrap();
    let mut zeroed = library.clone();
    zeroed[header + 60..].fill(0);
    let folder = scratch().with("cut.a", &library[..header]).with("zeroed.a", zeroed);
    folder.run("version cut.a").ends(2).complains("cut short");
    folder.run("version zeroed.a").ends(2).complains("second.o: it should be an object");
}

#[test]
fn intermediate_code_is_never_taken_for_empty() {
    let run = samples("audit").run("refs --unreachable libmixed.a").ends(2);
    run.complains("bitcode.o: it is LLVM bitcode").complains("slim.o: it holds only GCC's code");
    samples("audit").run("version --components libmixed.a").ends(2).complains("2 of its members");
}

#[cfg(unix)]
#[test]
fn thin_archive_under_a_root_finds_its_members_only_there() {
    let folder = scratch()
        .with("root/libthin.a", sample("thin/libthin.a"))
        .with("outside/first.o", sample("thin/objects/first.o"))
        .with("outside/second.o", sample("thin/objects/second.o"));
    std::os::unix::fs::symlink("../outside", folder.path.join("root/objects")).unwrap();
    folder.run("symbols root/libthin.a").ends(0);
    folder.run("deps --root root root/libthin.a").ends(2).complains("not within --root");
}

/// An archive without an index, as `ar rcS` writes it.
fn library_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut library = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        library.extend(format!("{:<48}{:<10}`\n", format!("{name}/"), bytes.len()).bytes());
        library.extend(*bytes);
        library.resize(library.len().next_multiple_of(2), b'\n');
    }
    library
}

#[test]
fn container_in_a_static_library_is_named() {
    let object = sample("thin/objects/first.o");
    let with = |member: &[u8]| {
        scratch().with("lib.a", library_of(&[("first.o", &object), ("inner", member)]))
    };
    for container in [
        sample("libtwo.a"),
        samples("audit/macho").read("macho-fat.bad"),
        tar_of(&[("first.o", &object)]),
        b"Rar!\x1a\x07\x00".to_vec(),
    ] {
        let folder = with(&container);
        folder.run("symbols lib.a").ends(2).prints("first").complains("member inner: it is a");
        folder.run("version lib.a").ends(2).prints("gcc").complains("member inner: it is a");
        folder.run("version --components lib.a").ends(2).complains("is not read");
        folder.run("audit lib.a").prints("unopened-input");
        folder.run("sbom lib.a").prints("binspect:unopened");
    }
    with(b"A licence.\n").run("symbols lib.a").ends(0);
}
