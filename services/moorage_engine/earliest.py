"""The earliest start_by for a job. A holder asks after most changes, so each search builds on the last."""

from bisect import bisect_left
from typing import NamedTuple

from moorage_engine.accounting import NEVER
from moorage_engine.admission import limits_are_ample
from moorage_engine.draft import Draft
from moorage_engine.index.demand import Choice
from moorage_engine.index.leads import Leads, Nodes
from moorage_engine.index.vacancies import vacancy_at
from moorage_engine.index.whole import Index
from moorage_engine.quotas import AS_IT_IS
from moorage_engine.reserving import Plan, Search
from moorage_engine.state import Job
from moorage_engine.victims import where_entitled

# Among so few, as for a job with a required node, a search is faster than one that passes all running jobs.
_FEW_NODES = 16
_MORE_NODES = 4  # times as many


class Earliest(NamedTuple):
    plan: Plan | None
    clashed: bool  # whether a search failed in a way that no gain of room need end, as on a `fitting.Clash`


def earliest(index: Index, draft: Draft, job: Job, before: int = NEVER) -> Earliest:
    """At an equal time, on the earlier flavor."""
    plan, clashed = None, False
    for choice in index.places[job].line.choices:
        if choice.crowded_out and not index.ends.entries:
            continue  # No time limit will give any room back.
        sooner, its_clash = _earliest_on(choice, index, draft, job, before)
        if sooner and sooner.start_by is not None:
            plan, before = sooner, sooner.start_by
        clashed |= its_clash
    return Earliest(plan, clashed)


def has_a_plan_still(index: Index, draft: Draft, job: Job, before: int) -> bool:
    """True only if `earliest` would find one: the nodes of the last that it found have room before that time."""
    line = index.places[job].line
    if not index.searches_are_exhaustive:
        return False
    for choice, leads in line.leads.items():
        if leads.planned and choice in line.choices and _only_nodes_count(index, job, choice):
            if Search(index, draft, job, choice, leads.planned).earliest(before):
                return True
            leads.planned = {}
    return False


def _earliest_on(choice: Choice, index: Index, draft: Draft, job: Job, before: int) -> Earliest:
    def searched(among: Nodes | None = None) -> Earliest:
        search = Search(index, draft, job, choice, among)
        return Earliest(search.earliest(before), search.clashed)

    is_lone = len(index.awake) <= 1 and len(index.state.holders) <= 1  # It searches rarely, so no short cut would pay.
    if is_lone or not _only_nodes_count(index, job, choice):
        return searched()
    if len(nodes := choice.parts[0].pool.by_size) <= _FEW_NODES:
        return searched(dict.fromkeys(nodes.roomiest_first()))
    if not index.searches_are_exhaustive:
        return searched()
    if choice.demand.is_common and _outranks_nobody(index, job, choice):
        return Earliest(_by_vacancies(choice, index, draft, job, before), False)
    leads = index.places[job].line.leads.setdefault(choice, Leads())
    plan = _by_its_leads(leads, choice, index, draft, job, before)
    leads.planned = dict.fromkeys(plan.placement.nodes) if plan else {}
    return Earliest(plan, False)


def _by_vacancies(choice: Choice, index: Index, draft: Draft, job: Job, before: int) -> Plan | None:
    """Among ever more of the nodes that could be vacant soonest, until no other could do better."""
    part, holder = choice.parts[0], index.places[job].line.backlog.holder
    vacancies = index.views().vacancies_for(part).in_order(index.state.time)
    # Its queue's reservation is its own, or one that it would take over, so those nodes may be vacant sooner.
    own = dict.fromkeys(holder.reservation.plan) if holder and holder.reservation else {}
    in_time, tried = bisect_left(vacancies, (before,)), part.count
    while True:
        nodes = own | {vacancy[-1]: None for vacancy in vacancies[: min(tried, in_time)]}
        plan = Search(index, draft, job, choice, nodes).earliest(before)
        if tried >= in_time:
            return plan
        if plan and plan.start_by is not None:
            last = max(vacancy_at(plan.start_by, node) for node in plan.placement.nodes)
            if last < vacancies[tried]:  # No node that was left out would be preferred to the last one chosen.
                return plan
        tried *= _MORE_NODES


def _outranks_nobody(index: Index, job: Job, choice: Choice) -> bool:
    """Whether the reservations of all other queues bind it."""
    return not where_entitled(index.state.queues[job.queue], choice.shape.least, AS_IT_IS)


def _by_its_leads(leads: Leads, choice: Choice, index: Index, draft: Draft, job: Job, before: int) -> Plan | None:
    if job.reservation and leads.follow(index.views().exposure.improved, job, choice, before):
        if leads.has_news:
            search = Search(index, draft, job, choice, leads.nodes)
            if plan := search.earliest(leads.before):
                return plan
            leads.begin(search.with_room, leads.before)
        if leads.before == before:
            return None
    search = Search(index, draft, job, choice)
    plan = search.earliest(before)
    leads.begin(search.with_room, plan.start_by if plan and plan.start_by is not None else before)
    return plan


def _only_nodes_count(index: Index, job: Job, choice: Choice) -> bool:
    """Then each node's room counts by itself."""
    state = index.state
    if len(choice.parts) > 1 or choice.parts[0].pool.levels or state.policy.usage_half_life:
        return False
    return limits_are_ample(state, job, state.queues[job.queue], choice.shape.least)
