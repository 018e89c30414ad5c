"""The kinds of refusal that the tracer treats apart from the rest."""

from entitydb.compiler.ir.nodes import Refusal


class Mistake(Refusal):
    """Code that would fail as Python too, so that running it as Python is no way out."""
