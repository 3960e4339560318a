"""Pairs simulated launches with the H100's, and works out their errors."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

# Each set's file has a column that tells workloads of one name apart.
VARIANT_COLUMNS = {"rodinia": "size", "other": "suite"}
PROFILER_CYCLES = 2600  # that Nsight Compute adds to each launch
SUITE_SIZES = {"rodinia": "small", "rodinia-large": "large"}
# No change to the model is chosen by looking at these programs.
SET_ASIDE = {
    "rodinia": {"b+tree", "dwt2d", "dwt2d_97", "heartwall", "huffman", "lavaMD", "nn",
                "particlefilter_float", "srad_v1"},
    # Every third by name.
    "other": {"3dconv", "bicg", "convolutionSeparable", "cutcp", "fdtd2d", "gesummv", "histogram",
              "md5hash", "mvt", "scan", "sort", "syr2k", "transpose"},
}

Key = tuple[str, str]  # workload, and its size or suite


class InputError(Exception):
    pass


@dataclass(frozen=True)
class Counts:
    cycles: int
    warp_instructions: int
    l1_load_sectors: int
    l1_load_hits: int


@dataclass(frozen=True)
class Launch:
    simulated: Counts
    hardware: Counts


def percent_error(simulated: int, hardware: int) -> float:
    return 100 * (simulated / hardware - 1)


@dataclass(frozen=True)
class Workload:
    measured_set: str
    name: str
    variant: str
    launches: list[Launch]
    measured_launches: int

    @property
    def set_aside(self) -> bool:
        return self.name in SET_ASIDE[self.measured_set]

    def sums(self, counter: str) -> tuple[int, int]:
        return (sum(getattr(launch.simulated, counter) for launch in self.launches),
                sum(getattr(launch.hardware, counter) for launch in self.launches))

    def error(self, counter: str) -> float | None:
        """In percent; None if the hardware counted none."""
        simulated, hardware = self.sums(counter)
        return percent_error(simulated, hardware) if hardware else None

    def hit_rate_error(self) -> float | None:
        """In percentage points."""
        hits, sectors = self.sums("l1_load_hits"), self.sums("l1_load_sectors")
        return 100 * (hits[0] / max(sectors[0], 1) - hits[1] / sectors[1]) if sectors[1] else None


def read_measurements(measured_set: str) -> dict[Key, list[dict[str, str]]]:
    rows: dict[Key, list[dict[str, str]]] = {}
    with Path(__file__).with_name(f"h100-{measured_set}.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            rows.setdefault((row["workload"], row[VARIANT_COLUMNS[measured_set]]), []).append(row)
    return rows


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def find_statistics(folder: Path) -> Iterator[tuple[Key, Path]]:
    if not (folder / "study.json").exists():
        for path in sorted(folder.glob("*.*/stats.json")):
            name, variant = path.parent.name.rsplit(".", 1)
            yield (name, variant), path
        return
    study = read_json(folder / "study.json")
    if study["suite"] not in SUITE_SIZES or len(study["configs"]) != 1:
        raise InputError(f"{folder} must be a study of {' or '.join(SUITE_SIZES)} with one config")
    for run in study["runs"]:
        if run["status"] in ("ok", "limited"):
            yield ((run["workload"], SUITE_SIZES[study["suite"]]),
                   folder / run["folder"] / "stats.json")


def pair_launches(path: Path, rows: list[dict[str, str]]) -> Iterator[Launch]:
    halfway_cycle = 0  # of the launch before, whose last writes may rightly overlap the next
    for kernel, row in zip(read_json(path)["kernels"], rows):
        shape = [[int(row[f"{part}_{axis}"]) for axis in "xyz"] for part in ("grid", "block")]
        if [kernel["grid"], kernel["block"]] != shape:
            raise InputError(f"{path}: launch {row['launch']} has another shape than the H100's "
                             f"{row['kernel']}; use the inputs that docs/accuracy.md gives")
        if kernel["timed"]:
            if kernel["start_cycle"] < halfway_cycle:
                raise InputError(f"{path}: launch {row['launch']} overlaps the one before, which "
                                 "it cannot under the profiler; use --set launch.max_concurrent=1")
            halfway_cycle = kernel["start_cycle"] + kernel["cycles"] // 2
            counters = "warp_instructions", "l1_load_sectors", "l1_load_hits"
            yield Launch(Counts(kernel["cycles"], *(kernel[name] for name in counters)),
                         Counts(int(row["cycles"]) - PROFILER_CYCLES,
                                *(int(row[name]) for name in counters)))


def read_workloads(folders: list[Path]) -> list[Workload]:
    """Those with a launch that both sides have. A later folder's run replaces an earlier one's."""
    measurements = {key: (measured_set, rows) for measured_set in VARIANT_COLUMNS
                    for key, rows in read_measurements(measured_set).items()}
    paths: dict[Key, Path] = {}
    for folder in folders:
        found = {key: path for key, path in find_statistics(folder) if key in measurements}
        if not found:
            raise InputError(f"{folder} has no finished run of a measured workload; give a study's "
                             "folder, or one that holds NAME.SIZE/stats.json or "
                             "NAME.SUITE/stats.json")
        paths |= found
    workloads = [Workload(measured_set, *key, list(pair_launches(paths[key], rows)), len(rows))
                 for key, (measured_set, rows) in measurements.items() if key in paths]
    return sorted((workload for workload in workloads if workload.launches),
                  key=lambda each: (each.set_aside, each.name.lower(), each.variant != "small"))
