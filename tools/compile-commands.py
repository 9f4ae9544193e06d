#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Print compile_commands.json for the last build. Distributions' headers lack the kernel's tool.

usage: compile-commands.py KDIR
"""

import json
import re
import subprocess
import sys
from pathlib import Path

# clangd rejects the options that only gcc has, and none of these changes what the code means.
CODE_GENERATION = re.compile(r" -(?:Wp,\S+|f(?!short-wchar|unsigned-char|ms-extensions)\S+|m\S+)")

entries = []
for name in map(Path, subprocess.check_output(["tools/list-sources"], text=True).split()):
    record = name.with_name(f".{name.name}.o.cmd")
    if not record.exists():  # devlink, on a kernel without it
        continue
    command = record.read_text().partition("\n")[0].partition(" := ")[2].partition(";")[0].strip()
    source = Path(command.split()[-1])
    # From Linux 6.13 on, the compiler runs in the module's directory.
    directory = Path(sys.argv[1] if source.is_absolute() else ".").resolve()
    entries.append({"directory": str(directory), "file": str(directory / source),
                    "command": CODE_GENERATION.sub("", command)})
print(json.dumps(entries, indent=1))
