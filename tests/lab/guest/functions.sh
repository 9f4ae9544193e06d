# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Every bash in a guest starts with these. They avoid starting programs, which is slow in
# emulation. CARD counts the guest's own cards from 0.

lab_fail() {
	echo "$*" >&2
	exit 1
}

# usage: lab_wait COMMAND...   Repeats COMMAND until it succeeds, for LAB_PATIENCE seconds.
lab_wait() {
	local deadline=$((SECONDS + ${LAB_PATIENCE:-240}))

	until "$@"; do
		((SECONDS < deadline)) || lab_fail "gave up waiting for: $*"
		# Nothing ever comes from this pipe, so this sleeps.
		read -r -t 0.1 _ <>/dev/lab/silence || :
	done
}

# usage: lab_holds FILE PATTERN   Whether the first line of FILE matches PATTERN.
lab_holds() {
	local line

	# shellcheck disable=SC2053
	read -r line 2>/dev/null <"$1" && [[ $line == $2 ]]
}

# usage: lab_listening PORT   Whether a TCP socket listens on PORT.
lab_listening() {
	local pattern

	printf -v pattern ':%04X 0+:0000 0A' "$1"
	[[ $(</proc/net/tcp)$(</proc/net/tcp6) =~ $pattern ]]
}

# usage: lab_pci [CARD]   Prints the card's directory in sysfs.
lab_pci() {
	local device found=()

	for device in /sys/bus/pci/devices/*; do
		! lab_holds "$device/vendor" '0x@(15b3|1867)' || found+=("$device")
	done
	echo "${found[${1:-0}]:?node$NODE has no card ${1:-0}}"
}

# usage: lab_device [CARD]   Prints the name of the card's RDMA device.
lab_device() {
	local device=("$(lab_pci "${1:-0}")"/infiniband/*)

	[ -e "${device[0]}" ] && echo "${device[0]##*/}"
}

# usage: lab_netdev [CARD [PORT]]   Prints the name of the port's IPoIB interface.
lab_netdev() {
	local interface

	for interface in "$(lab_pci "${1:-0}")"/net/*; do
		if [ ! -e "$interface/parent" ] && lab_holds "$interface/dev_port" $((${2:-1} - 1)); then
			echo "${interface##*/}"
			return
		fi
	done
	return 1
}

# The rest serves the lab itself.

lab_loaded_driver() {
	if [ ! -d /sys/module/ib_mthca ]; then
		echo none
	elif lab_holds /sys/module/ib_mthca/taint '*O*'; then
		echo new
	else
		echo stock
	fi
}

lab_subnet_works() {
	local subnet side card port link

	for link in $LAB_LINKS; do
		IFS=: read -r subnet side card port <<<"$link"
		lab_holds "/sys/class/net/$(lab_netdev "$card" "$port")/carrier" 1 || return
		[ "$side" != 0 ] || [ -e "/proc/$(<"/run/lab/opensm$subnet.pid")/fd/0" ] || return
	done
}

# Prints the fields of State in cluster.py, and moves the kernel's messages to the logs.
lab_state() {
	local chosen=none params=

	[ ! -e /run/lab/driver ] || read -r chosen params </run/lab/driver
	echo "$chosen"
	lab_loaded_driver
	echo "$params"
	if [ ! -e /run/lab/subnet ]; then
		echo down
	elif lab_subnet_works; then
		echo up
	else
		echo broken
	fi
	busybox dmesg -c >>"/lab/node$NODE/kernel.log"
}

lab_signal_job() { # NUMBER SIGNAL
	lab_wait test -s "/run/lab/job$1"
	kill "-$2" -- "-$(<"/run/lab/job$1")" 2>/dev/null || :
}

lab_shell() { # ROWS COLUMNS
	stty -F /dev/hvc0 rows "$1" columns "$2"
	TERM=xterm setsid --wait --ctty bash --rcfile "$BASH_ENV" -i <>/dev/hvc0 >&0 2>&0 || :
}

# libibverbs loads what this names before libmthca. Cluster.prepare() writes the file.
if read -r RDMAV_DRIVERS 2>/dev/null </run/lab/provider && [ -n "$RDMAV_DRIVERS" ]; then
	export RDMAV_DRIVERS
fi
