#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Runs the lab's Python module that is named like the link to this file.
set -eu

lab=$(dirname "$(readlink -f "$0")")
[ -x /usr/bin/python3 ] || "$lab/host-install.sh" python3
PYTHONPATH=$lab/.. exec /usr/bin/python3 -B -P -m "lab.$(basename "$0")" "$@"
