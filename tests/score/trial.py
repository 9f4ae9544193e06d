# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A copy of the checkout, in which one fault at a time is planted and tested."""

import re
import shutil
import subprocess
from pathlib import Path

from lab.build import source_files
from lab.common import CHECKOUT, LabError, tail

from .coverage import PYTEST
from .faults import Fault

UNBUILDABLE, SURVIVED = "does not build", "survived"
BY_SYSTEM_TEST = "by a system test: "

KUNIT = ["python3", "-m", "lab.kunit", "--fail-fast"]
# A fault may make a guest hang, which is a way of being caught.
KUNIT_SECONDS, LONG_SECONDS = 120, 1800
TIMED_OUT = 124
PYTEST_FAILED = 1


class Copy:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._log = directory.with_suffix(".log")
        self._known_sound = False
        for source in [*source_files(), *(CHECKOUT / "Documentation").rglob("*.md")]:
            copy = directory / source.relative_to(CHECKOUT)
            if not copy.exists() or copy.read_bytes() != source.read_bytes():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy)
        shutil.copytree(CHECKOUT / "provider/hw", directory / "provider/hw", dirs_exist_ok=True)

    def _run(self, command: list[str], seconds: int = LONG_SECONDS) -> int:
        settings = [f"PYTHONPATH={self._directory}/tests", "MTHCA_ONE_UNIT=1", "MTHCA_MUTANT=1"]
        with self._log.open("w") as log:
            status = subprocess.run(["env", *settings, "timeout", "--foreground", str(seconds),
                                     *command], cwd=self._directory, stdout=log,
                                    stderr=log).returncode
        if status not in (0, PYTEST_FAILED, TIMED_OUT):
            raise LabError(f"a trial ended with status {status}:\n{tail(self._log)}")
        return status

    def _find(self, pattern: str) -> str:
        match = re.search(pattern, self._log.read_text(errors="replace"), re.MULTILINE)
        return match[1] if match else ""

    def _test(self, system_tests: list[str]) -> str:
        if self._run(KUNIT, KUNIT_SECONDS):
            if self._find(r"^lab: (building .* failed);"):
                return UNBUILDABLE
            return "by KUnit: " + (self._find(r"(?:KUnit failed: |BUG: |WARNING: |Oops: )(.*)")
                                   or "a hang")
        if system_tests and self._run([*PYTEST, "--exitfirst", *system_tests]):
            return BY_SYSTEM_TEST + (self._find(r"^(?:FAILED|ERROR) (.*?)(?: - .*)?$") or "a hang")
        return SURVIVED

    def try_fault(self, fault: Fault, system_tests: list[str]) -> str:
        if not self._known_sound and self._run(KUNIT):
            raise LabError(f"KUnit fails without a fault:\n{tail(self._log)}")
        self._known_sound = True

        path = self._directory / fault.path
        sound = path.read_text()
        lines = sound.splitlines()
        lines[fault.number - 1] = fault.faulty
        path.write_text("\n".join(lines) + "\n")
        try:
            outcome = self._test(system_tests)
        finally:
            path.write_text(sound)

        witness = outcome.removeprefix(BY_SYSTEM_TEST)
        if witness in system_tests and self._run([*PYTEST, witness]):
            raise LabError(f"{witness} fails without a fault too:\n{tail(self._log)}")
        return outcome
