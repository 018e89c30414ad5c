"""How a declared type differs from the saved one."""

from entitydb.schema.tables import Table


def differences(saved: Table, declared: Table) -> list[str]:
    """List the differences that stop the declared type from using the saved table as it is."""
    if (saved.role, saved.is_enum) != (declared.role, declared.is_enum):
        return [
            f"{saved.name} is saved as {role_name(saved)} but declared as {role_name(declared)}"
        ]
    old, new = ({column.name: column for column in table.columns} for table in (saved, declared))
    found = [f"{saved.name}.{name} is saved but not in the code" for name in old if name not in new]
    for name, column in new.items():
        what, was = f"{saved.name}.{name}", old.get(name)
        if was is None:
            found.append(f"{what} is in the code but not saved")
        elif (was.kind, was.optional, {*was.members}) != (
            column.kind,
            column.optional,
            {*column.members},
        ):
            found.append(f"{what} is saved as {was.type_name} but declared as {column.type_name}")
        elif was.path != column.path:
            found.append(
                f"{what} is saved as {was.path or name} but declared as {column.path or name}"
            )
        elif was.on_despawn != column.on_despawn:
            found.append(f"{what} has on_despawn={column.on_despawn!r}, not {was.on_despawn!r}")
    if saved.unique != declared.unique:
        found.append(f"{saved.name} has unique={declared.unique!r}, not {saved.unique!r}")
    if saved.link != declared.link:
        before, now = (f"a {t.link} Link" if t.link else "no Link" for t in (saved, declared))
        found.append(f"{saved.name} is saved as {before} but declared as {now}")
    return found


def role_name(table: Table) -> str:
    return "@enum_component" if table.is_enum else f"@{table.role}"
