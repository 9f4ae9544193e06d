#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# usage: make-ppc64-root.sh DIRECTORY PACKAGE...
#
# Runs in the tree "cross". Builds a root of bash and busybox from Debian's source packages.
set -euo pipefail

root=$1
shift
target=powerpc64-linux-gnu
jobs=-j$(nproc)

busybox_options=(
	STATIC BUSYBOX LFS LONG_OPTS SHOW_USAGE
	ASH SH_IS_ASH ASH_TEST FEATURE_SH_MATH
	CAT CHMOD CP CUT DD ECHO ENV GREP HEAD LN LS MD5SUM MKDIR MKFIFO MV OD RM SED SETSID SLEEP
	SORT STTY TAIL TEE TOUCH TR UNAME WC FEATURE_FANCY_HEAD FEATURE_FANCY_TAIL
	MOUNT FEATURE_MOUNT_FLAGS SWITCH_ROOT DMESG FEATURE_DMESG_PRETTY
	INSMOD RMMOD FEATURE_CMDLINE_MODULE_OPTIONS
	IP FEATURE_IP_ADDRESS FEATURE_IP_LINK FEATURE_IP_NEIGH PING FEATURE_FANCY_PING
)

fetch() {
	local apt=(apt-get -q -o APT::Sandbox::User=root -o "Dir::Cache=$PWD"
		-o "Dir::State::Lists=$PWD/lists" -o "Dir::Etc::SourceList=$PWD/sources.list")
	local package

	mkdir -p lists/partial
	sed -n '1s/^deb /deb-src /p' /etc/apt/sources.list >sources.list
	"${apt[@]}" update
	"${apt[@]}" source --download-only "$@"
	for package; do
		mkdir "$package"
		tar -xf "$package"_*.orig.tar.* -C "$package" --strip-components=1 --no-same-owner
	done
}

build_bash() (
	cd bash
	# configure cannot try these on another machine, and would assume the worst.
	./configure --host=$target --enable-static-link --without-bash-malloc --disable-nls \
		--disable-readline --disable-history --disable-bang-history --disable-progcomp \
		bash_cv_job_control_missing=present bash_cv_sys_named_pipes=present \
		bash_cv_getcwd_malloc=yes bash_cv_func_sigsetjmp=present CFLAGS=-O1
	make "$jobs" bash
	install -D bash "$root/usr/bin/bash"
)

build_busybox() (
	local option applet

	cd busybox
	make allnoconfig
	for option in "${busybox_options[@]}"; do
		sed -i "s/^# CONFIG_$option is not set/CONFIG_$option=y/" .config
	done
	make "$jobs" CROSS_COMPILE=$target- busybox </dev/null
	make CROSS_COMPILE=$target- busybox.links
	install -D busybox "$root/usr/bin/busybox"
	while read -r applet; do
		ln -s busybox "$root/usr/bin/${applet##*/}"
	done <busybox.links
)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
fetch "$@"
build_busybox
build_bash

mkdir -p "$root"/{dev,etc/modprobe.d,proc,root,run,sys,tmp,usr/lib/modules}
ln -s usr/bin usr/lib "$root"
