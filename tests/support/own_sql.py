"""Write a user's own triggers and qualified names, for either database."""

from urllib.parse import parse_qsl, urlsplit


def is_postgres(target):
    return str(target).startswith("postgres")


def schema_of(target):
    return dict(parse_qsl(urlsplit(target).query))["schema"] if is_postgres(target) else "main"


def trigger(target, name, when, *body):
    """Give the statements that make a row trigger. `when` is such as `AFTER DELETE ON pos`."""
    head, steps = f"CREATE TRIGGER {name} {when} FOR EACH ROW", "; ".join(body)
    if not is_postgres(target):
        return [f"{head} BEGIN {steps}; END"]
    return [
        f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN {steps}; RETURN NULL; END $$",
        f"{head} EXECUTE FUNCTION {name}()",
    ]


def add_trigger(world, target, name, when, *body):
    for statement in trigger(target, name, when, *body):
        world.execute(statement)
