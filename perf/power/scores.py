"""Simulated power beside measured power, as Markdown."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any, Mapping, Sequence

from model import clocked_watts
from readings import AWAKE, Problem, Reading, Workload, replace_file


@dataclass
class Score:
    workload: Workload
    measured: Reading
    measured_idle_watts: float
    watts: float
    idle_watts: float
    slowdown: float  # simulated time over measured time
    watts_in_measured_time: float

    @staticmethod
    def of(workload: Workload, readings: Mapping[str, Reading], stats: Any) -> "Score":
        launch, measured = stats["kernels"][-1], readings[workload.name]
        watts, seconds = launch["mean_power_watts"], launch["simulated_seconds"]
        idle = (launch["energy_constant_joules"] + launch["energy_static_joules"]) / seconds
        slowdown, clocked = seconds / measured.launch_seconds, clocked_watts(stats)
        return Score(workload, measured, readings[AWAKE].watts, watts, idle, slowdown,
                     clocked + (watts - clocked) * slowdown)


def mean_error(estimates: Sequence[float], truths: Sequence[float]) -> float:
    return mean(abs(estimate / truth - 1) for estimate, truth in zip(estimates, truths))


def summarise(scores: Sequence[Score]) -> dict[str, str]:
    truths = [score.measured.watts for score in scores]
    errors = [abs(score.watts / score.measured.watts - 1) for score in scores]
    above = [score.watts - score.idle_watts for score in scores]
    truly_above = [max(score.measured.watts - score.measured_idle_watts, 0.1) for score in scores]
    busy = [error for error, score in zip(errors, scores)
            if score.measured.watts >= 2 * score.measured_idle_watts]
    means = {
        "**average power**": mean(errors),
        "its median": median(errors),
        "its worst": max(errors),
        # The best constant is one of the truths, since their mean error is linear between them.
        "guessing the best constant": min(mean_error([guess] * len(truths), truths)
                                          for guess in truths),
        "power above idle": mean_error(above, truly_above),
        "the same, weighted by that power": sum(
            abs(ours - real) for ours, real in zip(above, truly_above)) / sum(truly_above),
        "average power, given the measured time": mean_error(
            [score.watts_in_measured_time for score in scores], truths),
        "energy of a launch": mean_error([s.watts * s.slowdown for s in scores], truths)}
    return {**{name: f"{error:.1%}" for name, error in means.items()},
            "average power, of kernels at twice idle or more":
            f"{mean(busy):.1%} ({len(busy)})" if busy else ""}


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(headings) - 1), *lines[1:]])


def kernel_row(score: Score) -> list[str]:
    truth = score.measured.watts
    return [score.workload.name, f"{truth:.0f}", f"{score.watts:.0f}",
            f"{score.watts / truth - 1:+.1%}", f"{score.watts_in_measured_time / truth - 1:+.1%}",
            f"{1e6 * score.measured.launch_seconds:.1f}", f"{score.slowdown - 1:+.0%}"]


def tables(scores: Sequence[Score]) -> str:
    """The mean errors of each set and of all, then each set's kernels."""
    sets: dict[str, list[Score]] = {}
    for score in scores:
        sets.setdefault(score.workload.group or "listed", []).append(score)
    columns = [*sets.items(), *([("in all", list(scores))] if len(sets) > 1 else [])]
    summaries = [summarise(members) for _, members in columns]
    summary = table(["mean error", *(f"{len(members)} {name}" for name, members in columns)],
                    [[row, *(each[row] for each in summaries)] for row in summaries[0]])
    return "\n\n".join([summary, *(
        table([f"{name} kernel", "measured W", "simulated W", "error", "given the time",
               "measured µs", "error of time"], [kernel_row(score) for score in members])
        for name, members in sets.items())])


class Page:
    """The part of a Markdown file between the lines <!-- NAME --> and <!-- /NAME -->."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.opening, self.closing = path, f"<!-- {name} -->", f"<!-- /{name} -->"
        self.surroundings()  # so that a wrong page is found before the simulations

    def surroundings(self) -> tuple[str, str]:
        before, _, rest = self.path.read_text(encoding="utf-8").partition(self.opening)
        _, found, after = rest.partition(self.closing)
        if not found:
            raise Problem(f"{self.path} needs the lines {self.opening} and {self.closing}")
        return before, after

    def write(self, text: str) -> None:
        before, after = self.surroundings()
        replace_file(self.path, f"{before}{self.opening}\n{text}\n\n{self.closing}{after}")
