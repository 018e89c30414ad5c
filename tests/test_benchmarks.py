"""The benchmarks run, and their contenders agree. Nothing here is timed."""

import subprocess
import sys
from pathlib import Path


def test_movement_runs_on_both_databases(postgres_url):
    options = ["--entities", "50", "--ticks", "2", "--postgres", postgres_url]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "movement", *options],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("| entitydb + history |") == 2
