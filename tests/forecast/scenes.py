"""A simulated cluster, stopped at some moment. Questions are put to its journal, and events to its own scheduler."""

import json
from functools import partial

from moorage_engine import facts
from moorage_journal.codec import decode, encode
from moorage_journal.history import History
from moorage_scheduler.intake import intake
from moorage_simulator.simulation import Simulation
from moorage_views.copies import and_undo
from moorage_views.demand import demand_in
from moorage_views.demand.kinds import parse_kind
from moorage_views.dry_run import dry_run_in
from moorage_views.view import View
from tests.simulating import inputs_of


class Scene:
    def __init__(self, events, until=0):
        self.simulation = Simulation(inputs_of(events))
        self.history = History()
        self.go_on(until)

    def go_on(self, until):
        self.now = round(until * 1000)
        for step in self.simulation.run(self.now):
            self.history.fold(step._replace(facts=[decode(json.loads(encode(fact, 0, 0))) for fact in step.facts]))

    @property
    def state(self):
        return self.simulation.decider.state

    def ask(self, question):
        """Of a state that has only applied the steps, as a gateway's has."""

        def answer():
            view = View(self.history)
            view.move_to(self.now)
            return question(view)

        return and_undo(answer)

    def demand(self, node=None, most=None):
        return self.ask(partial(demand_in, given=node and parse_kind(node), most=most))

    def dry_run(self, event):
        return self.ask(partial(dry_run_in, record=json.dumps(event).encode()))

    def decide(self, events):
        """What the scheduler decides about these events, before any task reports."""
        decider, source = self.simulation.decider, facts.Source()
        inputs = [(intake(json.dumps(event).encode(), source), source) for event in events]
        decided = decider.step(self.state.step + 1, self.now, inputs)
        while decider.next_due() <= self.now:
            decided += decider.step(self.state.step + 1, self.now, [])
        return [json.loads(encode(fact, 0, self.now)) for fact in decided if isinstance(fact, facts.Decision)]

    def started_by(self, nodes):
        """The jobs that adding these nodes starts, other than those that had a claim. The scene stays as it is."""

        def started():
            claimed = {job.name for job in self.state.holders if job.claimed}
            admitted = {decision["job"] for decision in self.decide(nodes) if decision["type"] == "admit"}
            return [name for name in admitted - claimed if self.state.jobs[name].runs_on]

        return set(and_undo(started))


def nodes_like(kind, number):
    return [
        {"type": "node.set", "node": f"new-{place}", "resources": kind["resources"], "taints": kind["taints"]}
        | {"labels": kind["labels"] | kind["domain"] | dict.fromkeys(["hostname", *kind["own_labels"]], f"new-{place}")}
        | {"flavor": kind["flavor"], "whole_gpus": kind["whole_gpus"]}
        for place in range(number)
    ]
