"""${message}"""

<%
    import re

    types = {"date": "datetime", "datetime": "datetime", "Flag": "enum", "Literal": "typing", "UUID": "uuid"}
    used = {name: module for name, module in types.items() if re.search(rf", {name}\b", calls)}
%>\
% for name, module in used.items():
from ${module} import ${name}
% endfor
% if used:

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
