"""What `cmd.spawn` gives where commands wait for the end of the system, and so no id exists yet."""

from typing import NoReturn

from entitydb.errors import InvalidValue

STAND_IN = (
    "the stand-in from cmd.spawn, which only Entity fields and the same call's commands accept. "
    "With @system(turns='ordered'), cmd.spawn gives the id"
)


class Placeholder(int):
    """What a row holds for a stand-in, until the queue that made it has an id to put there."""

    queue: object
    caller: int
    entity: int


class StandIn:
    """Like None it is false, but a command aimed at it is not dropped."""

    def __init__(self, queue: object, caller: int) -> None:
        self.placeholder = Placeholder(-1)
        self.placeholder.queue, self.placeholder.caller = queue, caller

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "<stand-in from cmd.spawn>"

    def _refuse(self, *_: object) -> NoReturn:
        raise misused()

    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __index__ = __str__ = __format__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = _refuse


def misused() -> InvalidValue:
    return InvalidValue(f"This is {STAND_IN}.")
