#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# usage: namespace.sh TREE SCRATCH [DIRECTORY...] -- COMMAND...
#
# Runs in a new mount namespace. Makes TREE the root, under an overlay that takes all
# writes and vanishes with the namespace, with each DIRECTORY at its own path.
set -eu

tree=$1 scratch=$2 here=$PWD
shift 2
caller_path=$PATH
PATH=/usr/sbin:/usr/bin:/sbin:/bin

mount -t tmpfs lab "$scratch"
cd "$scratch"
mkdir lower upper work root
mount --bind "$tree" lower
mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr lab root
mount --make-unbindable "$scratch"

while [ "$1" != -- ]; do
	mkdir -p "root$1"
	mount --rbind "$1" "root$1"
	shift
done
shift

for file in /etc/resolv.conf /etc/hosts; do
	[ ! -e $file ] || cp --remove-destination $file root$file
done

mkdir root/.host
pivot_root root root/.host
cd /
hash -r
umount --lazy /.host
cd "$here"
PATH=$caller_path
exec "$@"
