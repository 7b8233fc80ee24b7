"""How far a call has got, shown once it is slow: a bar for a person, or lines for a log."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from truedraw.engine.chain.ensemble import Chains
from truedraw.engine.envelopes.protocol import Tally
from truedraw.engine.planner import Planner

Show = bool | Literal["lines"] | None

WORK_SECONDS = 1e-9  # about what a unit of the engine's work takes

# In seconds.
_BAR_DELAY = 1.0  # before a bar is shown
_REFRESH_INTERVAL = 0.2
_FIRST_LINE = 10.0  # before the first line of a log
_MAX_LINE_INTERVAL = 300.0
_YEAR = 365.25 * 86400
_UNITS = (("years", _YEAR), ("days", 86400), ("hours", 3600), ("minutes", 60))


@dataclass
class StepProgress:
    """The progress of a call that draws no samples, counted in some other `unit`."""

    unit: str
    total: int = 0
    done: int = 0
    state: str = "solving"

    def __str__(self) -> str:
        return self.state


class Progress:
    """The progress of a sampling call. The call writes it, and the display's thread reads it."""

    unit = "samples"

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = 0
        self._followed: Planner | Chains | None = None
        self._tally = Tally()
        self._sample_work: float | None = None  # of one sample, once drawing has begun
        self._drawing_since = 0.0
        self._last_advance = 0.0

    def follow(self, followed: Planner | Chains) -> None:
        """Report on this planner or these chains from now on."""
        self._followed = followed

    def start_drawing(self, work: float) -> None:
        """Note that planning is over, and that each sample will take this much work."""
        self._drawing_since = self._drawing_since or time.time()
        self._sample_work = work
        self._followed = None

    def advance(self, count: int, tally: Tally) -> None:
        self._last_advance = time.time()
        self._tally.add(tally)
        self.done += count

    @property
    def is_planning(self) -> bool:
        return isinstance(self._followed, Planner)

    def estimated_seconds(self) -> float | None:
        """The time to finish at the present rate, or None if there is no estimate yet."""
        owed = self.total - self.done
        followed = self._followed
        if self.done:
            return owed * (self._last_advance - self._drawing_since) / self.done
        if isinstance(followed, Planner):
            status = followed.status
            if status.sampler and status.is_measured:
                return owed * status.sampler.work * WORK_SECONDS
            return None
        if followed or self._sample_work is None:  # chains are converging, or nothing has begun
            return None
        return owed * self._sample_work * WORK_SECONDS

    def __str__(self) -> str:
        followed = self._followed
        tally = self._tally
        if isinstance(followed, Chains):
            return followed.phase
        if followed:
            status = followed.status
            words = [status.phase]
            if status.sampler:
                # Until enough proposals are accepted, the rate is not a measurement.
                qualifier = "" if status.is_measured else "under "
                words.append(f"acceptance {qualifier}{status.sampler.rate:.2g}")
        else:
            words = ["preparing" if self._sample_work is None else "drawing"]
            if tally.proposed:
                words.append(f"acceptance {min(1, tally.accepted / tally.proposed):.2g}")
        if (left := self.estimated_seconds()) is not None and self.done < self.total:
            words.append(f"{duration(left)} left")
        return ", ".join(words)


def duration(seconds: float) -> str:
    """A rough time in words, such as "about 3 hours"."""
    if seconds > 1000 * _YEAR:
        return "more than a thousand years" if seconds < math.inf else "no end in sight"
    if seconds < 1.5:
        return "under a second" if seconds < 1 else "about a second"
    unit, size = next((unit for unit in _UNITS if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"about {float(f'{seconds / size:.2g}'):,.0f} {unit}"


@contextmanager
def show_progress(progress: Progress | StepProgress, show: Show) -> Iterator[None]:
    """Display the progress while the block runs.

    True always shows a bar, and False never. None shows one in a terminal or a notebook, once the
    call is slow. "lines" does the same, and elsewhere prints lines.
    """
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if show == "lines" and not is_interactive:
        with lines(lambda: f"{progress.done:,} of {progress.total:,} {progress.unit}, {progress}"):
            yield
    elif show or (show is None and is_interactive):
        with _in_background(lambda stop: _bar(progress, stop, at_once=show is True)):
            yield
    else:
        yield


@contextmanager
def lines(describe: Callable[[], str]) -> Iterator[None]:
    """While the block runs, print `describe()` to standard error at growing intervals."""

    def write(stop: threading.Event) -> None:
        start = time.time()
        pause = _FIRST_LINE
        while not stop.wait(pause):
            print(f"[{time.time() - start:.0f} s] {describe()}", file=sys.stderr, flush=True)
            pause = min(1.5 * pause, _MAX_LINE_INTERVAL)

    with _in_background(write):
        yield


def _bar(progress: Progress | StepProgress, stop: threading.Event, at_once: bool) -> None:
    if not at_once and stop.wait(_BAR_DELAY):
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} " + progress.unit + " [{elapsed}{postfix}]"
    with tqdm(total=progress.total, bar_format=layout, leave=at_once, file=sys.stderr) as bar:
        finished = False
        while not finished:
            finished = stop.wait(_REFRESH_INTERVAL)
            bar.n, bar.total = progress.done, progress.total
            bar.set_postfix_str(str(progress))


@contextmanager
def _in_background(task: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run the task in a thread during the block. Its event is set when it should stop."""
    stop = threading.Event()
    thread = threading.Thread(target=task, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
