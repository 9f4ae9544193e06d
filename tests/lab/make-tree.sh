#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# usage: make-tree.sh DIRECTORY SUITE BACKPORTS [MMDEBSTRAP-OPTION...]
#
# This file is part of every tree's cache key.
set -euo pipefail
umask 022

directory=$1 suite=$2 backports=$3
shift 3

mode=unshare
[ "$(id -u)" != 0 ] || mode=root

if [ -n "$backports" ]; then
	# Backports come from whichever mirror mmdebstrap chose for the suite.
	set -- "$@" --setup-hook="cd \"\$1/etc/apt\" &&
		sed -n 's/ $suite / $suite-backports /p' sources.list >sources.list.d/backports.list &&
		printf 'Package: %s\nPin: release n=%s\nPin-Priority: 600\n' \
			'$backports' $suite-backports >preferences.d/backports"
fi

# Going through tar leaves every file to the caller, who can then delete the tree, and
# none set-user-ID. INITRD=No saves making an initramfs that no guest uses.
INITRD=No mmdebstrap --verbose --mode="$mode" --variant=apt --format=tar \
	--dpkgopt='force-unsafe-io' \
	--dpkgopt='path-exclude=/usr/share/locale/*' \
	--dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-include=/usr/share/doc/rdma-core/*' \
	--dpkgopt='path-include=/usr/share/doc/qemu-system-common/*' \
	"$@" "$suite" - |
	tar -x -C "$directory" --no-same-owner --no-same-permissions --exclude='./dev/*'
