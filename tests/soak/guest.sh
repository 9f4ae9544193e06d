# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the soak's scripts do to the card whose directory in sysfs is $card, and which is number
# $slot of its guest. Starting a program is slow in emulation, so these use the shell's own commands.

: "${card:?}" "${slot:?}"

bind() {
	echo "${card##*/}" >/sys/bus/pci/drivers/ib_mthca/bind
}

unbind() {
	[ ! -e "$card/driver" ] || echo "${card##*/}" >"$card/driver/unbind"
}

# Sets $device. The file for processes is the last part of it to appear.
registered() {
	local verbs=("$card"/infiniband_verbs/*)

	read -r device 2>/dev/null <"${verbs[0]}/ibdev" && [ -e "/dev/infiniband/${verbs[0]##*/}" ]
}

# usage: begin SCENARIO [OPTION=VALUE...]   Starts a scenario of the module test_consumer.
begin() {
	exec 3<>/sys/kernel/debug/test_consumer
	echo "$* device=$device" >&3
}

# usage: follow [FIGURE]   Prints its figures up to the one named, or its end. Status 3 if it fails.
follow() {
	local kind text

	while read -r kind text <&3 && [[ $kind = @(figure|model) ]]; do
		if [ "$kind" = model ]; then
			# shellcheck disable=SC2086
			{ lab-ctl --card "$slot" $text; echo ok; } >&3
			continue
		fi
		echo "$text"
		[ "${text% *}" != "${1-}" ] || return 0
	done
	[ "$kind" = pass ] || { echo "$text" >&2; return 3; }
}

# Any scenario also gives the port the LID that processes need.
play() {
	lab_wait registered
	begin "$@"
	follow
}

# The driver's latest message, with its time, that it has given this card up.
surrender() {
	busybox dmesg | busybox sed -n "/${card##*/}: .* the card stays down/h; \${x; p}"
}

# usage: settled SURRENDER   There is a $device, or a later surrender and none.
settled() {
	local latest

	registered && return
	device=
	latest=$(surrender)
	[ -n "$latest" ] && [ "$latest" != "$1" ]
}

# usage: endure SCENARIO...   Plays each, whatever its outcome, on a card that may fail so often
# that the driver leaves it down.
endure() {
	local earlier scenario

	earlier=$(surrender)
	for scenario; do
		lab_wait settled "$earlier"
		[ -n "$device" ] || return 0
		begin "$scenario" patience=1
		follow || :
	done
}

verbs() {
	soak-verbs "$card" "$@"
}

# Traffic from the kernel and from a process. Ends once the card works again after a reset.
traffic() {
	lab_wait registered
	begin traffic_until_reset
	follow working
	verbs hold 200 3>&-
	follow
}

# usage: outlive COMMAND...   COMMAND resets the card, and may fail. The kernel's objects must last.
outlive() {
	lab_wait registered
	begin outlive_reset
	follow working
	"$@" 3>&- || :
	lab-ctl --card "$slot" fault clear
	follow
}

reset_through_sysfs() {
	echo 1 >"$card/reset"
}

# usage: reload_refusing NUMBER   Firmware refuses that command of the replay.
reload_refusing() {
	lab-ctl --card "$slot" fault command fail nth="$1"
	devlink dev reload "pci/${card##*/}"
}

# usage: starving NUMBER COMMAND...   Fails that allocation of this shell's, and tells if it came.
starving() {
	local left status=0

	echo "$1" >/proc/self/fail-nth
	"${@:2}" || status=3
	read -r left </proc/self/fail-nth
	echo 0 >/proc/self/fail-nth
	echo "struck $((left == 0))"
	return $status
}
