"""${message}"""

% if "Literal[" in calls:
from typing import Literal

% endif
from entitydb import ${"Entity, " if " Entity" in calls else ""}ops${"" if calls else "  # noqa: F401"}

revision = "${up_revision}"
down_revision = ${repr(down_revision).replace("'", '"')}


def upgrade() -> None:
% if calls:
    catch_up()
${calls}


def catch_up() -> None:
    """Give an older save the safe changes that came before this revision."""
${shapes}
% else:
    """For example: ops.convert_field("position", "x", float, using="x / 100")"""
% endif
