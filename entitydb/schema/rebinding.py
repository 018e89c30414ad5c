"""Find where a function assigns to one of its parameters.

This reads bytecode, as a system that runs as Python need have no source.
"""

import dis
from collections.abc import Collection, Iterator
from types import CodeType


def rebindings(code: CodeType, names: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield the name and line of each assignment to one of these variables, or deletion of it."""
    steps = list(dis.get_instructions(code))
    # From Python 3.12 a comprehension is inlined: it puts aside any variable that has the name of
    # one of its own, and restores it afterwards.
    put_aside = [step for step in steps if step.opname == "LOAD_FAST_AND_CLEAR"]
    for step in steps:
        for name in _stored(step):
            borrowed = any(s.argval == name and _within(step, s) for s in put_aside)
            if name in names and not borrowed:
                line = step.positions.lineno if step.positions else None
                yield name, line or code.co_firstlineno
    for inner in code.co_consts:
        if isinstance(inner, CodeType):  # it may say `nonlocal`
            yield from rebindings(inner, set(names) & set(inner.co_freevars))


def _stored(step: dis.Instruction) -> tuple[str, ...]:
    if not step.opname.startswith(("STORE_FAST", "STORE_DEREF", "DELETE_FAST", "DELETE_DEREF")):
        return ()
    if not isinstance(step.argval, tuple):
        return (step.argval,)
    # From Python 3.13 one instruction may store twice, or store and then load.
    return step.argval[:1] if "LOAD" in step.opname else step.argval


def _within(inner: dis.Instruction, outer: dis.Instruction) -> bool:
    """Tell whether one instruction's source lies in another's. Where that is not known, say yes."""
    a, b = inner.positions, outer.positions
    if a is None or b is None or None in a or None in b:
        return True
    starts_within = (b.lineno, b.col_offset) <= (a.lineno, a.col_offset)
    return starts_within and (a.end_lineno, a.end_col_offset) <= (b.end_lineno, b.end_col_offset)
