"""The planner: a first plan, and the passes that it goes through."""

from collections.abc import Callable

from entitydb.compiler.ir.capabilities import Capabilities
from entitydb.compiler.ir.plan import Plan
from entitydb.compiler.ir.program import Listing, Program
from entitydb.compiler.planner.checks import check_constants
from entitydb.compiler.planner.context import Lead, Planning
from entitydb.compiler.planner.joins import choose_lead, order_joins
from entitydb.compiler.planner.layers import count_uses, merge_overflow_checks
from entitydb.compiler.planner.links import follow_links
from entitydb.compiler.planner.logical import listing_plan, system_plan
from entitydb.compiler.planner.lookups import choose_lookup_strategies
from entitydb.compiler.planner.pruning import prune_columns
from entitydb.compiler.planner.ranges import for_small_inputs
from entitydb.compiler.planner.search.counts import limit_counts
from entitydb.compiler.planner.search.grids import search_grids
from entitydb.compiler.planner.search.lattices import search_lattices
from entitydb.compiler.planner.search.strips import build_spatial_indexes
from entitydb.compiler.planner.staging import stage_expressions
from entitydb.compiler.planner.updates import choose_update_strategies

Pass = Callable[[Plan, Planning], Plan]

# Each gives a plan with the same effect. The emitter knows only the nodes that are left.
PASSES: list[Pass] = [
    check_constants,
    merge_overflow_checks,
    count_uses,
    choose_lead,
    choose_lookup_strategies,  # leaves no LookupJoin
    limit_counts,
    search_grids,
    search_lattices,
    build_spatial_indexes,  # leaves no Indexed or SpatialJoin
    choose_update_strategies,  # leaves no Assign
    follow_links,
    order_joins,  # leaves no Match
    stage_expressions,  # leaves no FETCH or RANK to evaluate
    prune_columns,  # also drops a Fill that is sure to be empty
]


def plan_system(program: Program, database: Capabilities, lead: Lead | None = None) -> Plan:
    """Raises Refusal if the system is too large for SQL."""
    p = Planning(program.graph, database, lead)
    first = system_plan(program, p)
    general = _optimised(first, p)
    guarded = for_small_inputs(first, p, general)
    return _optimised(guarded, p) if guarded else general


def plan_listing(listing: Listing, database: Capabilities, counts: bool) -> Plan:
    """Plan the one step that selects a query's rows, or `counts` them. Raises Refusal likewise."""
    p = Planning(listing.graph, database)
    return _optimised(listing_plan(listing, p, counts), p)


def _optimised(plan: Plan, p: Planning) -> Plan:
    for apply in PASSES:
        plan = apply(plan, p)
    return plan
