# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=sh
#
# What the two packages' scripts share. Each is called with the directory for its package, and
# fills $root. Whoever distributes the packages sets DEBFULLNAME and DEBEMAIL.

umask 022
if ! command -v dpkg-deb >/dev/null; then
	echo 'Making a Debian package needs dpkg-deb. Elsewhere, run "dkms install ." instead.' >&2
	exit 1
fi

mkdir -p "$1"
output=$(realpath "$1")
cd "$(dirname "$0")/.." || exit

version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
maintainer="${DEBFULLNAME:-The ib_mthca contributors} <${DEBEMAIL:-no-reply@mthca.example.org}>"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root/DEBIAN"

# usage: finish_package NAME <CONTROL-FIELDS
finish_package() {
	gzip -9n >"$root/usr/share/doc/$1/changelog.gz" <<END
mthca ($version) unstable; urgency=medium

  * Version $version of the driver; its repository has the history.

 -- $maintainer  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
	{
		grep -v '^#'
		printf '%s: %s\n' Version "$version" Maintainer "$maintainer" \
			Installed-Size "$(du -sk --apparent-size "$root/usr" | cut -f 1)"
	} >"$root/DEBIAN/control"
	(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zxz --build "$root" "$output"
}
