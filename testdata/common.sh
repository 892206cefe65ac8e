# What each build.sh shares. It builds in a fresh folder, and `pack` keeps what it put in $out.
set -euo pipefail
here=$PWD work=$(mktemp -d) out=$work/out
trap 'rm -rf "$work"' EXIT
mkdir "$out"
[ ! -d src ] || cp -r src/. "$work"
cd "$work"
export CGO_ENABLED=0 GOTOOLCHAIN=local GOPROXY=off

craft() { python3 "$here/../craft.py" "$@"; }
number() { grep -oE '[0-9]+(\.[0-9]+)+' | head -n 1; }
tarball() { tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"; }
# One archive is a fraction of the size of its samples, which are much alike.
pack() { (cd "$out" && tarball -c -- * | xz -9 -T1 --lzma2=preset=9,dict=32MiB >"$here/samples.tar.xz"); }
