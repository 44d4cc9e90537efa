"""A discrete-time simulation of the scheduling policy."""

import math
import random
from collections import Counter, deque
from dataclasses import dataclass
from itertools import islice

from wuglab_db.dispatch import ReadyPack, RunningPack, UserUsage
from wuglab_scheduler import policy

TURN_SECONDS = 60
TICK_SECONDS = 2
STARTUP_SECONDS = 4
"""The unproductive time that a slot spends on starting or resuming a training pack."""
POSTPROCESSING_SECONDS = 4
"""The duration of the non-training pack that follows each training pack."""


@dataclass(kw_only=True)
class SimulatedPack:
    id: int
    user_id: int
    remaining_seconds: float
    changed_at: float
    is_training: bool
    yield_requested: bool = False


class SchedulerSimulation:
    """One queue of `slot_count` slots. A user's id is their index in `weights`."""

    def __init__(self, slot_count, weights):
        self.slot_seconds_by_user = Counter()
        self.productive_slot_seconds = 0
        self._slot_count, self._weights, self._rng = slot_count, weights, random.Random(0)
        self._now = self._last_pack_id = 0
        self._ready_packs_by_user = [deque() for _ in weights]
        self._running_packs = []
        self._usage_by_user = [0.0] * len(weights)
        self._last_active_time_by_user = [-math.inf] * len(weights)

    def submit_packs(self, user_id, count, min_seconds, max_seconds):
        """Queue `count` training packs with uniformly distributed durations."""
        for _ in range(count):
            pack = self._create_pack(user_id, self._rng.uniform(min_seconds, max_seconds), is_training=True)
            self._ready_packs_by_user[user_id].append(pack)

    def advance_clock(self, seconds):
        for _ in range(seconds // TICK_SECONDS):
            self._apply_policy()
            self._now += TICK_SECONDS
            self._update_usage()
            self._advance_running_packs()

    def _create_pack(self, user_id, duration_seconds, *, is_training):
        self._last_pack_id += 1
        return SimulatedPack(
            id=self._last_pack_id,
            user_id=user_id,
            remaining_seconds=duration_seconds,
            changed_at=self._now,
            is_training=is_training,
        )

    def _apply_policy(self):
        limit = self._slot_count - len(self._running_packs) + policy.PREEMPTION_LOOKAHEAD
        candidates = {pack.id: pack for packs in self._ready_packs_by_user for pack in islice(packs, limit)}
        decision = policy.schedule_packs(
            slot_count=self._slot_count,
            turn_seconds=TURN_SECONDS,
            usage_by_user={
                user_id: UserUsage(
                    weight=weight,
                    decayed_usage=self._usage_by_user[user_id],
                    idle_seconds=self._now - self._last_active_time_by_user[user_id],
                )
                for user_id, weight in enumerate(self._weights)
            },
            ready_packs=[
                ReadyPack(
                    id=pack.id,
                    user_id=pack.user_id,
                    study_id=0,
                    priority=0,
                    is_training=pack.is_training,
                    wait_seconds=self._now - pack.changed_at,
                )
                for pack in candidates.values()
            ],
            running_packs=[
                RunningPack(
                    id=pack.id,
                    user_id=pack.user_id,
                    is_training=pack.is_training,
                    elapsed_seconds=self._now - pack.changed_at,
                    yield_requested=pack.yield_requested,
                )
                for pack in self._running_packs
            ],
        )
        for pack in self._running_packs:
            pack.yield_requested |= pack.id in decision.yield_pack_ids
        for pack in map(candidates.get, decision.start_pack_ids):
            self._ready_packs_by_user[pack.user_id].remove(pack)
            pack.changed_at = self._now
            self._running_packs.append(pack)

    def _update_usage(self):
        slot_counts = Counter(pack.user_id for pack in self._running_packs)
        smoothing_factor = 1 - math.exp(-TICK_SECONDS / policy.USAGE_DECAY_SECONDS)
        for user_id, usage in enumerate(self._usage_by_user):
            self._usage_by_user[user_id] += (slot_counts[user_id] - usage) * smoothing_factor
            self.slot_seconds_by_user[user_id] += slot_counts[user_id] * TICK_SECONDS
            if slot_counts[user_id]:
                self._last_active_time_by_user[user_id] = self._now

    def _advance_running_packs(self):
        for pack in list(self._running_packs):
            is_starting = pack.is_training and self._now - pack.changed_at <= STARTUP_SECONDS
            if not (pack.yield_requested or is_starting):
                pack.remaining_seconds -= TICK_SECONDS
                self.productive_slot_seconds += TICK_SECONDS
            ready_packs = self._ready_packs_by_user[pack.user_id]
            if pack.remaining_seconds <= 0:
                self._running_packs.remove(pack)
                if pack.is_training:
                    ready_packs.appendleft(
                        self._create_pack(pack.user_id, POSTPROCESSING_SECONDS, is_training=False)
                    )
            elif pack.yield_requested:
                self._running_packs.remove(pack)
                pack.yield_requested, pack.changed_at = False, self._now
                ready_packs.appendleft(pack)
