#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# usage: fetch-source.sh PACKAGE DIRECTORY [TAR-OPTION...]
#
# Runs in the lab's tree. Unpacks the kernel source of a linux-source package.
set -euo pipefail

package=$1 directory=$2
shift 2

download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
cd "$download"
mkdir -p lists/partial

# An ordinary user's namespace has no second user for apt to become.
apt=(apt-get -q -o APT::Sandbox::User=root -o "Dir::State::Lists=$download/lists"
	-o "Dir::Cache=$download")
"${apt[@]}" update
"${apt[@]}" download "$package"

echo "unpacking"
dpkg-deb --fsys-tarfile "$package"_*.deb | tar -xO "./usr/src/$package.tar.xz" |
	tar -xJ -C "$directory" --strip-components=1 --no-same-owner "$@"
