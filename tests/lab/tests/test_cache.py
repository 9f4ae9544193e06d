# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import cache


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "CACHE", tmp_path)


def finish(directory, log):
    (directory / "finished").touch()


def test_another_recipe_is_another_entry():
    assert cache.cached("thing", 1, finish) != cache.cached("thing", 2, finish)


def test_nothing_of_an_interrupted_attempt_is_used():
    def interrupt(directory, log):
        (directory / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("thing", 1, interrupt)
    assert [path.name for path in cache.cached("thing", 1, finish).iterdir()] == ["finished"]


def test_concurrent_callers_make_it_once():
    attempts = []

    def slowly(directory, log):
        attempts.append(directory)
        time.sleep(0.2)
        finish(directory, log)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache.cached("thing", 1, slowly), range(4)))
    assert len(attempts) == 1
    assert all((result / "finished").exists() for result in results)
