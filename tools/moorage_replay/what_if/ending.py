"""When the changed run ends.

It goes on after the recording's end, as far as `--until` allows, so that a job that was put off stays in the figures.
But if jobs were under way at that end, it goes on only while it is behind, or it would differ without any change.
"""

from moorage_engine.accounting import NEVER
from moorage_replay.what_if.fates import Fates
from moorage_replay.what_if.recording import Recording


class Ending:
    def __init__(self, recording: Recording, changed: Fates) -> None:
        self._period, self._recorded, self._changed = recording.period, recording.fates, changed
        self._to_match = [uid for uid, fate in recording.fates.items() if (fate.started, fate.finished) != (None, None)]
        self._was_cut = any(recording.fates[uid].finished is None for uid in self._to_match)
        fills_the_period = self._was_cut or self._period.latest_end == self._period.end
        self.earliest = self._period.end if fills_the_period else max(recording.observer.last_input, recording.start)

    def allows(self, time: int) -> bool:
        if time == NEVER or time > self._period.latest_end:
            return False
        if time <= self._period.end or not self._was_cut:
            return True
        while self._to_match and not self._is_behind(self._to_match[-1]):
            self._to_match.pop()
        return bool(self._to_match)

    def _is_behind(self, uid: int) -> bool:
        before, after = self._recorded[uid], self._changed.get(uid)
        return after is not None and after.finished is None and (before.finished is not None or after.started is None)
