"""One placement of a stream: the links to its workers, and the frames that are on them."""

from __future__ import annotations

import hmac
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from . import errors
from ._frame_queue import Job
from ._link import Link
from ._options import Status
from ._rpc import error_of
from ._values import Buffers, Layout
from .v1 import link_pb2, plan_pb2, vision_graph_pb2

_STRIP_BYTES = (1 << 20) - 4096


class Replica:
    def __init__(self, plan: plan_pb2.Plan, proto: plan_pb2.Replica, slots: int, timeout: float) -> None:
        workers = {worker.name: worker for worker in plan.workers}
        self.links = {
            name: Link(workers[name], timeout) for name in dict.fromkeys(t.worker for t in proto.tasks)
        }
        self.free_slots = list(range(slots))[::-1]
        self.progress = 0.0
        self.routes = proto.routes
        # By route: the worker at the other end of those that the client sends, and of those that it gets.
        self.sent = {
            i: proto.tasks[r.to_task].worker
            for i, r in enumerate(proto.routes)
            if not r.HasField("from_task")
        }
        self.gotten = {
            i: proto.tasks[r.from_task].worker
            for i, r in enumerate(proto.routes)
            if not r.HasField("to_task")
        }
        self.routes_from = {
            name: {i for i, sender in self.gotten.items() if sender == name} for name in self.links
        }
        self.results = {proto.routes[index].value for index in self.gotten}
        self.lent: dict[str, set[str]] = {name: set() for name in self.links}  # The values of each worker.
        for index, worker in (self.sent | self.gotten).items():
            self.lent[worker].add(proto.routes[index].value)
        for values in self.lent.values():
            values.difference_update(value.name for value in plan.inputs if value.constant)

    def send_constants(self, constants: Sequence[Buffers], layouts: Mapping[str, Layout]) -> None:
        for index, worker in self.sent.items():
            route, layout = self.routes[index], layouts[self.routes[index].value]
            if not layout.constant:
                continue
            step = max(2, _STRIP_BYTES * layout.carrier.height // layout.shelf.size // 2 * 2)
            for camera, buffers in enumerate(constants):
                for begin in range(route.rows.begin, route.rows.end, step):
                    end = min(begin + step, route.rows.end)
                    strip = link_pb2.Strip(camera=camera, route=index, rows={"begin": begin, "end": end})
                    pixels = layout.rows(buffers[route.value], begin, end)
                    self.links[worker].send(
                        link_pb2.LinkMessage(strip=strip, pixels=pixels).SerializeToString()
                    )


class Placement:
    def __init__(self, proto: vision_graph_pb2.Placement, watched: Sequence[str], timeout: float) -> None:
        self.proto = proto
        self.plan = proto.plan
        self.replicas = [
            Replica(self.plan, each, proto.frames_in_flight, timeout) for each in self.plan.replicas
        ]
        self.links = [link for replica in self.replicas for link in replica.links.values()]
        self.flights: dict[int, Flight] = {}  # By sequence.
        self.outputs = [value.name for value in self.plan.outputs]
        self.watched: dict[str, list[str]] = {}  # The values of each node.
        for member in (member for part in self.plan.parts for member in part.nodes):
            if (node := re.sub(r"::\d+$", "", member.name)) in watched:
                values = self.watched.setdefault(node, [])
                values += (value for value in member.outputs if value in self.replicas[0].results)
        # Whether a frame's time is what the plan predicts.
        self.is_typical = not self.watched and not self.plan.stateful

    def dial(self, host: str, token: str) -> None:
        proto = self.proto
        hello = link_pb2.Hello(stream_id=proto.stream_id, epoch=proto.epoch, ticket=proto.ticket)
        if token:
            hello.token_proof = hmac.new(token.encode(), proto.ticket.encode(), "sha256").hexdigest()
        for link in self.links:
            link.greet(hello, host)
        for link in self.links:
            link.await_welcome()
        for replica, planned in zip(self.replicas, self.plan.replicas, strict=True):
            for route in planned.routes:  # The handshakes have the last word.
                if route.HasField("from_task") and route.HasField("to_task"):
                    sender = replica.links[planned.tasks[route.from_task].worker]
                    route.link = sender.peer_links.get(planned.tasks[route.to_task].worker, route.link)
                else:
                    route.link = plan_pb2.LINK_KIND_SHARED_MEMORY

    def close(self) -> None:
        for link in self.links:
            link.close()


@dataclass(eq=False, slots=True)
class Share:
    """One camera's part of a flight."""

    job: Job
    results: Buffers
    status: Status = Status.OK
    error: errors.Error | None = None
    whole_routes: set[int] = field(default_factory=set)
    closed_gates: dict[str, str] = field(default_factory=dict)  # By value.
    sighted: set[str] = field(default_factory=set)


class Flight:
    """A batch of frames in a slot, from `FrameStart` until every worker and callback is done with it."""

    def __init__(self, placement: Placement, replica: Replica, sequence: int, shares: list[Share]) -> None:
        self.placement = placement
        self.replica = replica
        self.sequence = sequence
        self.shares = {share.job.camera: share for share in shares}
        self.alone = len(replica.free_slots) == placement.proto.frames_in_flight
        self.slot = replica.free_slots.pop()
        self.launched = time.monotonic()
        self.busy_workers = set(replica.links)
        self.open_questions = 0

    def start(self, layouts: Mapping[str, Layout]) -> None:
        message = link_pb2.LinkMessage()
        start = message.frame_start
        start.sequence, start.slot = self.sequence, self.slot
        age = self.launched - min(share.job.pushed for share in self.shares.values())
        start.age.seconds, start.age.nanos = divmod(int(age * 1e9), 10**9)
        head = message.SerializeToString()
        for name, link in self.replica.links.items():
            parts = [head]  # Messages that follow each other are read as one.
            for number, share in self.shares.items():
                buffers = {v: share.results.get(v) or share.job.inputs[v] for v in self.replica.lent[name]}
                parts.append(link.lend(number, buffers, share.job.tunings, layouts))
            link.send(b"".join(parts))

    def on_strip(self, strip: link_pb2.Strip) -> None:
        if (share := self.shares.get(strip.camera)) and strip.route in self.replica.gotten:
            route = self.replica.routes[strip.route]
            if strip.closed_gate:
                share.closed_gates[route.value] = strip.closed_gate
            if strip.closed_gate or (strip.HasField("rows") and strip.rows.end == route.rows.end):
                share.whole_routes.add(strip.route)

    def on_done(self, worker: str, done: link_pb2.FrameDone) -> None:
        self.busy_workers.discard(worker)
        for failure in done.failures:
            if share := self.shares.get(failure.camera):
                error = error_of(failure.status, f"worker {worker!r}: ")
                self._end(
                    share,
                    Status.DROPPED if isinstance(error, errors.DeadlineExceeded) else Status.FAILED,
                    error,
                )
        for share in self.shares.values():
            share.job.timings += done.timings
            share.whole_routes |= self.replica.routes_from[worker]

    def take_sightings(self) -> list[tuple[Share, str]]:
        """The watched nodes whose values have just become whole. Each must get a `verdict`."""
        sightings = []
        for node, values in self.placement.watched.items():
            routes = {index for index in self.replica.gotten if self.replica.routes[index].value in values}
            for share in self.shares.values():
                if share.status is not Status.OK or node in share.sighted or not routes <= share.whole_routes:
                    continue
                share.sighted.add(node)
                if share.closed_gates.keys() & values:
                    self._tell(
                        share, link_pb2.Verdict(node=node)
                    )  # A task may wait with another of its values.
                else:
                    sightings.append((share, node))
        self.open_questions += len(sightings)
        return sightings

    def verdict(self, share: Share, node: str, abandon: bool) -> None:
        self.open_questions -= 1
        if abandon:
            self._end(share, Status.SKIPPED, errors.Cancelled(f"the callback of node {node!r} abandoned it"))
        elif share.status is Status.OK:
            self._tell(share, link_pb2.Verdict(node=node))

    def settle(self, share: Share) -> None:
        """Gives the job its outputs, once the flight has landed."""
        share.job.memory = self.placement.proto.epoch if self.placement.plan.stateful else None
        if share.status is not Status.OK:
            return
        outputs = self.placement.outputs
        share.job.outputs = {name: share.results[name] for name in outputs if name not in share.closed_gates}
        if share.closed_gates and (skipped := tuple(name for name in outputs if name in share.closed_gates)):
            share.job.skipped_outputs = skipped
            share.status = Status.SKIPPED
            share.error = errors.Cancelled(f"gate {share.closed_gates[skipped[0]]!r} was closed")

    def _end(self, share: Share, status: Status, why: errors.Error) -> None:
        # Workers downstream of a failure report CANCELLED, perhaps before its cause arrives.
        if share.status is Status.FAILED and isinstance(share.error, errors.Cancelled):
            share.status, share.error = status, why
        elif share.status is Status.OK:
            share.status, share.error = status, why
            self._tell(share, link_pb2.Verdict(abandon=True))

    def _tell(self, share: Share, verdict: link_pb2.Verdict) -> None:
        verdict.sequence, verdict.camera = self.sequence, share.job.camera
        for worker in self.busy_workers:
            self.replica.links[worker].send(link_pb2.LinkMessage(verdict=verdict).SerializeToString())
