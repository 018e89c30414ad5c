"""An entity component system whose store is a relational database.

The public API is the names below and `entitydb.pictures.picture`; all else is private.
"""

from entitydb import ops
from entitydb.app import App
from entitydb.errors import (
    CompileError,
    DeclarationError,
    EntityDBError,
    InvalidValue,
    NotFound,
    ReadOnlyError,
    ReplayError,
    SaveError,
    SchemaError,
    SQLError,
    TickError,
)
from entitydb.schema.canvas import Canvas
from entitydb.schema.components import (
    Archetype,
    ChildOf,
    Entity,
    Link,
    Removed,
    component,
    enum_component,
    event,
    field,
    resource,
)
from entitydb.schema.fields.vectors import Vec2
from entitydb.schema.parameters import Commands, Tick
from entitydb.schema.query import Query
from entitydb.schema.random import Random
from entitydb.schema.systems import provider, sql_system, system
from entitydb.sweeps.api import sweep
from entitydb.world.world import World

__all__ = [
    "App",
    "Archetype",
    "Canvas",
    "ChildOf",
    "Commands",
    "CompileError",
    "DeclarationError",
    "Entity",
    "EntityDBError",
    "InvalidValue",
    "Link",
    "NotFound",
    "Query",
    "Random",
    "ReadOnlyError",
    "Removed",
    "ReplayError",
    "SQLError",
    "SaveError",
    "SchemaError",
    "Tick",
    "TickError",
    "Vec2",
    "World",
    "component",
    "enum_component",
    "event",
    "field",
    "ops",
    "provider",
    "resource",
    "sql_system",
    "sweep",
    "system",
]
