"""Carries frames straight to workers on this host, in shared memory, and follows the stream when it moves."""

from __future__ import annotations

import dataclasses
import functools
import math
import time
from collections.abc import Iterable

from . import errors
from ._control import Control
from ._gateway import GatewayCarrier, guarantee_of
from ._link import CannotShare, Link, LinkLost
from ._options import Guarantee, Status
from ._placement import Flight, Placement, Replica, Share
from ._request import Request
from ._session import Carrier, Session
from ._watch import Watch
from .v1 import link_pb2, plan_pb2, stream_pb2

_LINK_ATTEMPTS = 5
_GOODBYE_S = 1.0


class DirectCarrier(Carrier):
    path = "shared_memory"

    def __init__(self, request: Request, host: str, timeout: float | None) -> None:
        """Raises `CannotShare` if the stream was placed out of reach, once it is freed again."""
        self._request = request
        self._host = host
        self._stall_timeout = request.options.get("stall_timeout", 10.0)
        self._placements: dict[int, Placement] = {}  # By epoch. Earlier ones are draining.
        self._last_sequence = 0
        self._retired = 0
        self._stranded: tuple[float, errors.Error] | None = None  # Since when no placement works, and why.
        self._early_notices: list[stream_pb2.GuaranteeNotice] = []
        self._started = False
        self._links: dict[int, tuple[Placement, Link]] = {}  # By descriptor.
        self._caller_waits = False
        self._control = Control(request, host)
        with self._control.call.opening(timeout):
            try:
                self._newest, _ = self._link_next()
            except CannotShare:
                self._control.call.hang_up()
                raise
        self.slots = self._newest.proto.frames_in_flight * max(
            len(self._newest.replicas), request.spec.replicas
        )

    @property
    def plans(self) -> list[plan_pb2.Plan]:
        return [self._newest.plan]

    def start(self, session: Session) -> None:
        self._session = session
        self._started = True
        self._watch = Watch()
        self._install(self._newest)
        for notice in self._early_notices:
            self._on_notice(notice)
        self._listener = session.spawn(self._listen)
        self._follower = session.spawn(self._follow)

    def deal(self, now: float) -> float:
        placement = self._newest
        while placement.proto.epoch in self._placements:
            turn = self._last_sequence % len(placement.replicas)  # Equally busy replicas take turns.
            replica = max(
                placement.replicas[turn:] + placement.replicas[:turn], key=lambda r: len(r.free_slots)
            )
            due = self._session.queue.next_batch_time() if replica.free_slots else math.inf
            if due > now:
                return due
            self._launch(placement, replica, now)
        return math.inf

    def wait(self, timeout: float) -> bool:
        if self._caller_waits or self._session.over:
            return False
        session, ring = self._session, self._watch.ring
        self._caller_waits = True
        session.wakers.append(ring)
        try:
            session.lock.release()
            ready = self._watch.wait_as_caller(timeout)
        finally:
            session.lock.acquire()
            self._caller_waits = False
            if ring in session.wakers:
                session.wakers.remove(ring)
        self._read(ready)
        session.advance()
        return True

    def tick(self, now: float) -> None:
        self._read(list(self._links))  # A caller that was woken for a message may have been interrupted.
        self._control.report(self._session.queue.ended, now)
        for placement in list(self._placements.values()):
            try:
                self._check_stall(placement, now)
                for link in placement.links:
                    link.release_dead_pools()
            except LinkLost as lost:
                self._lose(placement, lost)
        if gone := self._control.gone:
            self._session.announce(Guarantee(False, "the coordinator that held its reservation is gone"))
            if self._stranded and now > self._stranded[0] + self._stall_timeout:
                why = f"{self._stranded[1]}; and the coordinator cannot place the stream again: {gone}"
                self._session.fail(errors.Unavailable(why))

    def close(self) -> None:
        self._control.report(self._session.queue.ended, math.inf)
        self._control.close()
        self._follower.join(_GOODBYE_S)  # The coordinator ends the call when the stream's room is free again.
        self._control.call.cancel()
        with self._session.lock:
            for placement in list(self._placements.values()):
                self._drop(placement)
        self._close_watch()

    def _close_watch(self) -> None:
        """Call it once the session is over or has another carrier."""
        self._watch.stop()
        self._listener.join()
        while self._caller_waits:  # It has been rung.
            time.sleep(0.001)
        self._watch.close()

    def _link_next(self) -> tuple[Placement, bool]:
        """The next placement that can be linked to, and whether the present one still works."""
        graceful = True
        for _ in range(_LINK_ATTEMPTS):
            proto = self._control.await_placement(self._on_notice)
            graceful &= proto.graceful
            placement = Placement(proto, self._request.spec.watched_nodes, max(self._stall_timeout, 5))
            try:
                placement.dial(self._host, self._request.connection.token)
                for replica in placement.replicas:
                    replica.send_constants(self._request.constants, self._request.layouts)
                return placement, graceful
            except BaseException as error:
                placement.close()
                if isinstance(error, LinkLost):
                    self._control.report_lost(proto.epoch, error.worker, reason := str(error))
                else:
                    raise
        raise CannotShare(reason)

    def _on_notice(self, notice: stream_pb2.GuaranteeNotice) -> None:
        if not self._started:
            return self._early_notices.append(notice)
        with self._session.lock:
            self._session.announce(guarantee_of(notice))

    def _follow(self) -> None:
        session = self._session
        while not session.over:
            try:
                placement, graceful = self._link_next()
            except CannotShare as why:
                return self._leave_for_gateway(str(why))
            except (errors.Unavailable, errors.FailedPrecondition) as error:
                raise errors.Unavailable(
                    f"the stream lost a worker and cannot be placed again: {error}"
                ) from None
            with session.lock:
                if not graceful:
                    self._lose_all(errors.Unavailable("the coordinator gave up one of its workers"))
                if session.over:
                    return placement.close()
                self._install(placement)
                session.advance()

    def _leave_for_gateway(self, why: str) -> None:
        session, request = self._session, self._request
        if request.options.get("path") == "shared_memory":
            raise errors.Unavailable(f"the stream moved, and {why}")
        with session.lock:
            self._lose_all(errors.Unavailable(f"the stream moved, and {why}"))
        self._control.call.hang_up()
        held = Guarantee(True, "the stream was admitted again")
        try:
            gateway = GatewayCarrier(request, why, None)
        except errors.Refused as refusal:
            held = Guarantee(False, str(refusal))
            spec = stream_pb2.StreamSpec.FromString(request.spec.SerializeToString())
            spec.ClearField("guarantee")
            gateway = GatewayCarrier(dataclasses.replace(request, spec=spec), why, None)
        with session.lock:
            if session.over:
                return gateway.close()
            session.carrier = gateway
            gateway.start(session)
            session.announce(held)
            session.advance()
        self._close_watch()

    def _install(self, placement: Placement) -> None:
        self._newest = self._placements[placement.proto.epoch] = placement
        self._stranded = None
        for link in placement.links:
            self._links[link.fileno()] = (placement, link)
            self._watch.add(link)
        self._retire_drained()

    def _launch(self, placement: Placement, replica: Replica, now: float) -> None:
        shares = []
        for job in self._session.queue.take_batch():
            try:
                shares.append(
                    Share(job, {name: self._request.layouts[name].shelf.take() for name in replica.results})
                )
            except errors.ResourceExhausted as error:
                self._session.queue.complete(job, Status.FAILED, error, now)
        if not shares:
            return
        self._last_sequence += 1
        flight = placement.flights[self._last_sequence] = Flight(
            placement, replica, self._last_sequence, shares
        )
        if flight.alone:
            replica.progress = now
        try:
            flight.start(self._request.layouts)
        except LinkLost as lost:
            self._lose(placement, lost)

    def _listen(self) -> None:
        while self._session.carrier is self and not self._session.over:
            ready = self._watch.wait_in_background()
            with self._session.lock:
                self._read(ready)
                self._session.advance()

    def _read(self, descriptors: Iterable[int]) -> None:
        for fd in descriptors:
            if fd in self._links:
                placement, link = self._links[fd]
                try:
                    for message in link.receive():
                        self._on_message(placement, link, message)
                except LinkLost as lost:
                    self._lose(placement, lost)

    def _on_message(self, placement: Placement, link: Link, message: link_pb2.LinkMessage) -> None:
        done = message.HasField("frame_done")
        flight = placement.flights.get(message.frame_done.sequence if done else message.strip.sequence)
        if flight is None or link.name not in flight.busy_workers or self._session.over:
            return
        if done:
            flight.on_done(link.name, message.frame_done)
        else:
            flight.on_strip(message.strip)
        for share, node in flight.take_sightings() if placement.watched else ():
            values = {name: share.results[name] for name in placement.watched[node]}
            self._session.ask(
                node, share.job, values, functools.partial(self._on_verdict, flight, share, node)
            )
        self._note_progress(flight)

    def _on_verdict(self, flight: Flight, share: Share, node: str, abandon: bool) -> None:
        if flight.sequence in flight.placement.flights:
            try:
                flight.verdict(share, node, abandon)
                self._note_progress(flight)
            except LinkLost as lost:
                self._lose(flight.placement, lost)

    def _note_progress(self, flight: Flight) -> None:
        placement = flight.placement
        flight.replica.progress = now = time.monotonic()
        if flight.busy_workers or flight.open_questions:
            return
        whole = 0
        for share in flight.shares.values():
            flight.settle(share)
            self._session.queue.complete(share.job, share.status, share.error, now)
            whole += share.status is Status.OK
        if flight.alone and placement.is_typical and whole == (self._request.spec.cameras or 1):
            self._control.measure(placement.proto.epoch, now - flight.launched)
        flight.replica.free_slots.append(flight.slot)
        del placement.flights[flight.sequence]
        if placement is not self._newest:
            self._retire_drained()

    def _check_stall(self, placement: Placement, now: float) -> None:
        for flight in placement.flights.values():
            if flight.open_questions and placement.plan.stateful:
                return  # With a delay, the later frames may be waiting for this one.
            if not flight.open_questions and now > flight.replica.progress + self._stall_timeout:
                worker, silence = min(flight.busy_workers), self._stall_timeout
                self._stall_timeout *= 2  # The frames may simply be slow.
                raise LinkLost(worker, f"worker {worker!r} has been silent for {silence:g} s")

    def _lose(self, placement: Placement, lost: LinkLost) -> None:
        if placement.proto.epoch not in self._placements or self._session.over:
            return
        why = errors.Unavailable(str(lost))
        if placement is self._newest:  # Otherwise the stream was leaving it anyway.
            self._stranded = (time.monotonic(), why)
            self._control.report_lost(placement.proto.epoch, lost.worker, str(lost))
        self._take_back(placement, why)
        self._retire_drained()

    def _lose_all(self, why: errors.Error) -> None:
        for placement in list(self._placements.values()):
            self._take_back(placement, why)

    def _take_back(self, placement: Placement, why: errors.Error) -> None:
        now = time.monotonic()
        for share in (share for flight in placement.flights.values() for share in flight.shares.values()):
            for buffer in share.results.values():
                buffer.condemned = True
            share.job.timings = []
            if share.status is Status.SKIPPED:  # A callback's word is final. A failure may be the loss's.
                self._session.queue.complete(share.job, share.status, share.error, now)
            elif share.job.status is None:
                self._session.queue.lose(share.job, why, now)
        self._drop(placement)

    def _drop(self, placement: Placement) -> None:
        del self._placements[placement.proto.epoch]
        placement.flights.clear()
        for link in placement.links:
            del self._links[link.fileno()]
            self._watch.remove(link)
        placement.close()

    def _retire_drained(self) -> None:
        for placement in list(self._placements.values()):
            if placement is not self._newest and not placement.flights:
                self._drop(placement)
        if (closed := min(self._placements, default=0) - 1) > self._retired:
            self._retired = closed
            self._control.retire(closed)
