"""Notice a `claim` that can never give a row. Both executors refuse one."""

from entitydb.schema.selection import Filter, Selection

NOTHING_ON_OFFER = (
    "This claim can never give a row: the entities that a system runs on are not on offer, and it "
    "runs on all that the query matches. Give the callers a tag that the others lack, and add "
    "having=[Tag] to the system."
)


def offers_nothing(callers: Selection, offered: Selection) -> bool:
    """Tell whether every entity that `offered` matches is also one of the callers."""

    def held(wanted: Filter) -> bool:
        return any(_implies(known, wanted) for known in _required(offered))

    def lacked(unwanted: Filter) -> bool:
        return any(_implies(unwanted, absent) for absent in offered.without)

    return (
        all(map(held, _required(callers)))
        and all(map(lacked, callers.without))
        and all(any(map(held, group)) or group in offered.any_of for group in callers.any_of)
    )


def _required(selection: Selection) -> list[Filter]:
    read = [Filter(item.table) for item in selection.items if item.table and not item.optional]
    return [*selection.having, *read]


def _implies(known: Filter, wanted: Filter) -> bool:
    same_type = known.table == wanted.table and known.absent == wanted.absent
    return same_type and wanted.state in (None, known.state)
