"""The energy model from outside: event counts from the simulator, and the fit of their energies."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

from readings import Problem, Reading, Workload

ROOT = Path(__file__).resolve().parents[2]
# For each key, the counters whose sum it multiplies.
EVENTS = {key: re.findall(r"c->(\w+)", count) for key, count in re.findall(
    r"^EVENT\((\w+), \w+, (.*)\)$", (ROOT / "src/stats/energy.def").read_text(), re.MULTILINE)}
# These count time, so a launch that the simulator mistimes has as many of them each second.
CLOCKED = {"gpu_cycle_pj", "sm_cycle_pj"}
# Events that always come together share their energy, rather than one of them taking it all.
RIDGE = 1e-3
SWEEPS = 20000

Counts = Mapping[str, float]


@dataclass
class Simulator:
    warpmill: Path
    replay: Path
    gpu: str

    def run(self, workload: Workload, *flags: str) -> Any:
        """The statistics, whose last launch is the workload's, repeated on warm caches."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "stats.json"
            done = subprocess.run(
                [self.warpmill, "run", "--quiet", "--threads=1", f"--gpu={self.gpu}",
                 f"--stats={path}", f"--time-kernels={workload.launch}-", *flags, "--", "env",
                 f"LD_PRELOAD={self.replay}", f"REPLAY_LAUNCH={workload.launch}",
                 *workload.command], cwd=workload.folder, stdout=subprocess.DEVNULL)
            stats = json.loads(path.read_text()) if path.exists() else None
        if done.returncode or not stats or len(stats["kernels"]) != workload.launch + 2:
            raise Problem(f"{workload.name} did not repeat launch {workload.launch} when simulated")
        return stats


def event_counts(stats: Any) -> Counts:
    return {key: sum(stats["kernels"][-1][counter] for counter in counters)
            for key, counters in EVENTS.items()}


def watts_per_picojoule(counts: Counts, reading: Reading) -> list[float]:
    simulated = counts["gpu_cycle_pj"] / (reading.sm_mhz * 1e6)
    return [1e-12 * counts[key] / (simulated if key in CLOCKED else reading.launch_seconds)
            for key in EVENTS]


def clocked_watts(stats: Any) -> float:
    """What the last launch would draw however long it took."""
    launch = stats["kernels"][-1]
    joules = sum(launch[f"energy_{part}_joules"] for part in ("constant", "static", "clocks"))
    return float(joules / launch["simulated_seconds"])


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right))


def fit_non_negative(rows: Sequence[Sequence[float]], targets: Sequence[float]) -> list[float]:
    """Least squares with no negative coefficient, by coordinate descent on unit columns."""
    lengths = [dot(column, column) ** 0.5 or 1 for column in zip(*rows)]
    columns = [[value / length for value in column] for column, length in zip(zip(*rows), lengths)]
    products = [[dot(left, right) for right in columns] for left in columns]
    aims = [dot(column, targets) for column in columns]
    solution = [0.0] * len(columns)
    for _ in range(SWEEPS):
        for index, value in enumerate(solution):
            slope = aims[index] - dot(products[index], solution) - RIDGE * value
            solution[index] = max(0, value + slope / (1 + RIDGE))
    return [value / length for value, length in zip(solution, lengths)]
