"""Generated systems mean the same compiled for either database, in Python, and as plain functions.

ENTITYDB_TEST_EXAMPLES=2000 runs more systems, and a different set for each number.
"""

import os

import pytest
from hypothesis import assume, event, given, note, seed, settings
from hypothesis import strategies as st

from entitydb import CompileError
from subset_oracle import Trial, load
from subset_programs import LATER_MODULE_VALUES, programs
from subset_types import sample_rows

EXAMPLES = int(os.environ.get("ENTITYDB_TEST_EXAMPLES", "15"))
pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")  # for `1 is None`


def check_generated_systems(directory, new_target, python):
    target = new_target()

    @seed(EXAMPLES)
    @settings(max_examples=EXAMPLES)
    @given(source=programs(), rows_seed=st.integers(0, 2**16))
    def check(source, rows_seed):
        note(source)
        try:
            module, rows = load(directory, source), sample_rows(rows_seed, 15)
            trial = Trial(module, target, python, rows, may_fold=True, undo=True)
        except CompileError as error:
            # Constants alone can multiply past 64 bits, which is refused when the app is built.
            assume("does not fit in 64 bits" not in str(error))
            raise
        with trial:
            verdicts = trial.tick(most_failures=3)
            trial.set_module_values(LATER_MODULE_VALUES)
            verdicts += trial.tick(most_failures=1)
        for verdict in set(verdicts):
            event(f"some call {verdict.value}")

    check()


def test_compiled_systems_agree_with_plain_python(tmp_path, new_target):
    check_generated_systems(tmp_path, new_target, python=False)


def test_the_python_executor_agrees_with_plain_python(tmp_path, sqlite_target):
    check_generated_systems(tmp_path, sqlite_target, python=True)
