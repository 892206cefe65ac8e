#!/usr/bin/env bash
# One program in each kind of package, packed by that kind's own tool where Debian has it. Alpine's and conda's
# forms follow their specifications. It needs these Debian packages: zip zstd bzip2 cpio rpm skopeo.
source ../common.sh
mkdir -p tree/usr/{bin,share}
gcc -s -x c - -o tree/usr/bin/app <<<'int main(void) { return 0; }'
gcc -dumpfullversion >"$here/gcc-version.txt"
ln tree/usr/bin/app tree/usr/bin/hard && ln -s app tree/usr/bin/soft && echo text >tree/usr/share/notes
tarball -C tree -cf plain.tar usr && cp plain.tar "$out"
for tool in gzip:gz xz:xz zstd:zst bzip2:bz2; do
  ${tool%:*} -c plain.tar >"$out/whole.tar.${tool#*:}"
  { head -c 3000 plain.tar | ${tool%:*} -c; tail -c +3001 plain.tar | ${tool%:*} -c; } >"$out/frames.tar.${tool#*:}"
done
xz -c tree/usr/bin/app >"$out/app.xz"
(cd tree && zip -qry "$out/plain.zip" usr && zip -qry -fz "$out/zip64.zip" usr && zip -qry - usr | cat >"$out/streamed.zip")
(cd tree && zip -qry -P secret "$out/encrypted.zip" usr && zip -qry0 "$out/stored.zip" usr)
(cd tree && find usr | sort | cpio --quiet -o -H newc >"$out/plain.cpio")
(cd "$out" && zip -q nested.zip whole.tar.gz)

cp -a tree deb && mkdir deb/DEBIAN
printf 'Package: app\nVersion: 1\nArchitecture: arm64\nMaintainer: none\nDescription: none\n' >deb/DEBIAN/control
dpkg-deb --root-owner-group -Zxz -b deb "$out/app.deb" >/dev/null
printf 'Name: app\nVersion: 1\nRelease: 1\nSummary: none\nLicense: MIT\nAutoReqProv: no\n%%description\n%%install\ncp -a %s/usr %%{buildroot}\n%%files\n/usr/bin/*\n/usr/share/notes\n' "$PWD/tree" >app.spec
rpmbuild --quiet -bb --define "_topdir $PWD/rpm" --define '_buildhost none' --define '_build_id_links none' --define '__os_install_post %{nil}' app.spec
cp rpm/RPMS/*/*.rpm "$out/app.rpm"

# Alpine's segments are gzip members, and all but the last lack tar's end marker.
echo 'arch = aarch64' >.PKGINFO
{ tarball -b1 -c .PKGINFO | head -c -1024 | gzip; gzip <plain.tar; } >"$out/app.apk"
mkdir info && echo '{"subdir": "linux-aarch64"}' >info/index.json && echo '{"conda_pkg_format_version": 2}' >metadata.json
tarball -cj info -C tree usr >"$out/conda.tar.bz2"
tarball -c info | zstd -q >info-app-1-0.tar.zst && zstd -q <plain.tar >pkg-app-1-0.tar.zst
zip -q0 "$out/app.conda" metadata.json info-*.zst pkg-*.zst

# The upper layer deletes one file, hides a folder's contents and replaces a binary by text.
mkdir -p lower/{usr/bin,opt} upper/{usr/bin,opt} layout/blobs/sha256
for name in usr/bin/{gone,replaced} opt/hidden; do cp tree/usr/bin/app lower/$name; done
touch upper/usr/bin/.wh.gone upper/opt/.wh..wh..opq && echo text >upper/usr/bin/replaced
tarball -C lower -cf lower.tar usr opt && tarball -C upper -cf upper.tar usr opt
blob() {
  local sum && sum=$(sha256sum <"$2" | cut -c1-64) && cp "$2" layout/blobs/sha256/$sum
  printf '{"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%s","size":%d%s}' "$1" $sum "$(wc -c <"$2")" "${3-}"
}
manifest() {
  local layers=(lower.tar plain.tar upper.tar)
  printf '{"os":"linux","architecture":"%s","rootfs":{"type":"layers","diff_ids":["sha256:%s","sha256:%s","sha256:%s"]}}' "$1" $(sha256sum "${layers[@]}" | cut -c1-64) >config
  printf '{"schemaVersion":2,"config":%s,"layers":[%s,%s,%s]}' "$(blob config.v1+json config)" $(for layer in "${layers[@]}"; do blob layer.v1.tar $layer; echo; done) >manifest
  blob manifest.v1+json manifest
}
echo '{"imageLayoutVersion":"1.0.0"}' >layout/oci-layout
printf '{"schemaVersion":2,"manifests":[%s]}' "$(manifest amd64)" >layout/index.json
for copy in "oci:$out/oci-folder" "oci-archive:$out/oci.tar" "docker-archive:$out/docker.tar:app:1"; do
  skopeo --insecure-policy copy -q oci:layout "$copy"
done
printf '{"schemaVersion":2,"manifests":[%s,%s]}' "$(manifest amd64)" "$(manifest arm64)" >layout/index.json
tarball -C layout -cf "$out/platforms.tar" blobs index.json oci-layout
pack
