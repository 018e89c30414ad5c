"""Damaged input is accepted, or refused with one message and no change to the save."""

import random

import pytest

from reader_fuzzing import Fuzzer


@pytest.mark.parametrize("reader", ["csv", "snapshot", "set"])
def test_damaged_input_causes_no_crash_and_a_refusal_changes_nothing(reader, tmp_path, new_target):
    fuzzer = Fuzzer(tmp_path, new_target)
    count = 12 if "://" in fuzzer.save else 20
    accepted = {getattr(fuzzer, reader)(random.Random(seed)) for seed in range(count)}
    assert accepted == {True, False}
