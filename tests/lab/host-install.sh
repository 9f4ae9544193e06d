#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# usage: host-install.sh PACKAGE...
#
# The only place where the lab changes the host.
set -eu

echo "lab: installing on this machine, to make and enter the lab's Debian tree: $*" >&2

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if ! command -v apt-get >/dev/null || ! command -v "${sudo:-true}" >/dev/null; then
	echo "lab: that needs apt-get, and root or sudo; have these installed and try again: $*" >&2
	exit 1
fi

# One unreachable source, perhaps an unrelated one, must not stop the installation.
$sudo apt-get -q update >&2 || true
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qy install --no-install-recommends "$@" >&2
