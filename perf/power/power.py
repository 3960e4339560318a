#!/usr/bin/env python3
"""Calibrates the energy model on a real GPU, and scores it (docs/power.md).

`make power-programs` builds what it runs.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

import model
from model import EVENTS, ROOT, Counts, Simulator
from readings import (ASLEEP, AWAKE, Meter, Problem, Reading, Workload, read_readings,
                      read_workloads, replace_file, write_readings)
from scores import Page, Score, mean_error, tables

DEFAULTS = ROOT / "src/config/keys_power.def"


@dataclass
class Load:
    name: str
    program: Path
    rounds: int
    simulated_rounds: int

    def workload(self, rounds: int) -> Workload:
        return Workload(self.name, 0, (str(self.program), self.name, str(rounds)))

    def simulate(self, simulator: Simulator) -> tuple[Counts, Any]:
        """Its event counts, extrapolated from two short runs if it is long, and the GPU's keys."""
        # Extrapolating would magnify a sample's noise.
        every_burst = "--set=power.sample_period=1"
        stats = simulator.run(self.workload(self.simulated_rounds), every_burst)
        counts = model.event_counts(stats)
        if self.rounds != self.simulated_rounds:
            twice = model.event_counts(
                simulator.run(self.workload(2 * self.simulated_rounds), every_burst))
            more = self.rounds / self.simulated_rounds - 1
            counts = {key: count + more * max(twice[key] - count, 0)
                      for key, count in counts.items()}
        return counts, stats["gpu"]


def list_loads(programs: Path) -> list[Load]:
    program = programs / "loads"
    listed = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    return [Load(name, program, int(rounds), int(simulated))
            for name, rounds, simulated in map(str.split, listed.splitlines())]


def list_applications(options: argparse.Namespace) -> list[Workload]:
    return [workload for path in options.lists
            for workload in read_workloads(path, options.programs)]


def measure(options: argparse.Namespace) -> None:
    meter, replay = Meter(options.device), options.programs / "replay.so"
    loads = [load.workload(load.rounds) for load in list_loads(options.programs)]
    workloads = list_applications(options) or list(loads)
    if options.out.exists():
        raise Problem(f"{options.out} exists: remove it, or give another name")
    # So that a drift in temperature does not follow the kind of work.
    random.Random(0).shuffle(workloads)
    readings = {ASLEEP: meter.read(), AWAKE: meter.read_workload(loads[0], replay, rest=True)}
    failed = False
    for workload in workloads:
        try:
            readings[workload.name] = reading = meter.read_workload(workload, replay)
            print(f"{workload.name:<28}{reading.watts:>7.1f} W{reading.sm_mhz:>6} MHz"
                  f"{reading.celsius:>4} C", flush=True)
        except Problem as problem:
            print(f"power.py: {problem}", file=sys.stderr)
            failed = True
        write_readings(options.out, meter.text("Name"), readings)
    if failed:
        raise Problem(f"{options.out} lacks the workloads that failed")


def usable(name: str, readings: Mapping[str, Reading]) -> bool:
    if name not in readings:
        print(f"left out {name}: it has no reading", file=sys.stderr)
    elif readings[name].sm_mhz != readings[AWAKE].sm_mhz:
        print(f"left out {name}: the clock went to {readings[name].sm_mhz} MHz", file=sys.stderr)
    else:
        return True
    return False


def simulator_of(options: argparse.Namespace) -> Simulator:
    gpu = os.path.abspath(options.gpu) if os.path.exists(options.gpu) else options.gpu
    return Simulator(options.warpmill, options.programs / "replay.so", gpu)


def write_defaults(values: Mapping[str, str]) -> None:
    text = DEFAULTS.read_text()
    for key, value in values.items():
        text = re.sub(rf'(KEY\(power, {key}, (?:REAL|COUNT), )"[^"]*"', rf'\1"{value}"', text)
    replace_file(DEFAULTS, text)


def fit(options: argparse.Namespace) -> None:
    readings, simulator = read_readings(options.readings), simulator_of(options)
    loads = [load for load in list_loads(options.programs) if usable(load.name, readings)]
    page = options.page and Page(options.page, "fit")
    if len(loads) < 2 * len(EVENTS):
        raise Problem(f"{len(loads)} readings of loads are too few for {len(EVENTS)} coefficients")
    with ThreadPoolExecutor(options.jobs) as pool:
        simulated = list(pool.map(Load.simulate, loads, [simulator] * len(loads)))
    asleep, awake = readings[ASLEEP], readings[AWAKE]
    gpu = simulated[0][1]
    watts = [readings[load.name].watts for load in loads]
    rows = [model.watts_per_picojoule(counts, readings[load.name])
            for load, (counts, _) in zip(loads, simulated)]
    # Each row is divided by its power, so that relative errors are what is made small.
    energies = model.fit_non_negative(
        [[rate / total for rate in row] for row, total in zip(rows, watts)],
        [1 - awake.watts / total for total in watts])

    fitted = [awake.watts + model.dot(row, energies) for row in rows]
    for load, measured, estimate in zip(loads, watts, fitted):
        print(f"{load.name:<28}{measured:>7.1f} W{estimate:>7.1f} W"
              f"{estimate / measured - 1:>+8.1%}")
    error = mean_error(fitted, watts)
    verdict = f"The fit is within {error:.1%} of its {len(loads)} loads on average."
    print(verdict)
    if page:
        page.write(verdict)
    constant_watts = min(asleep.watts, awake.watts)
    numbers = {"reference_mhz": awake.sm_mhz, "chip_scale": 1, "dram_scale": 1,
               "constant_watts": constant_watts,
               "sm_static_watts": (awake.watts - constant_watts) / gpu["sm.count"],
               **dict(zip(EVENTS, energies))}
    values = {key: f"{float(f'{number:.4g}'):g}" for key, number in numbers.items()}
    if options.defaults:
        write_defaults(values)
    else:
        replace_file(options.out, f"format = 1\nextends = {simulator.gpu}\n\n[power]\n"
                     "calibrated = true\n" + "".join(f"{k} = {v}\n" for k, v in values.items()))


def score(options: argparse.Namespace) -> None:
    readings, simulator = read_readings(options.readings), simulator_of(options)
    workloads = [item for item in list_applications(options) if usable(item.name, readings)]
    if not workloads:
        raise Problem(f"{options.readings} has a reading for none of these workloads")
    page = options.page and Page(options.page, "score")

    def simulate(workload: Workload) -> Score:
        return Score.of(workload, readings, simulator.run(workload))

    with ThreadPoolExecutor(options.jobs) as pool:
        text = tables(list(pool.map(simulate, workloads)))
    print(text)
    if page:
        page.write(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=ROOT / "build/programs")
    parser.add_argument("--warpmill", type=Path, default=ROOT / "build/bin/warpmill")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    measuring = commands.add_parser("measure", help="read the power of this machine's GPU")
    measuring.set_defaults(action=measure)
    measuring.add_argument("out", type=Path, help="the file of readings to write")
    measuring.add_argument("lists", type=Path, nargs="*",
                           help="of applications to measure instead of the microbenchmarks")
    measuring.add_argument("--device", type=int, default=0, help="as nvidia-smi numbers it")

    fitting = commands.add_parser("fit", help="fit coefficients to the microbenchmarks' readings")
    fitting.set_defaults(action=fit)
    target = fitting.add_mutually_exclusive_group(required=True)
    target.add_argument("--out", type=Path, help="write a config that extends --gpu")
    target.add_argument("--defaults", action="store_true", help=f"rewrite {DEFAULTS.name}")

    scoring = commands.add_parser("score", help="simulate applications, and print the errors")
    scoring.set_defaults(action=score)
    for command in fitting, scoring:
        command.add_argument("readings", type=Path)
        command.add_argument("--gpu", default="h100", help="a preset or a config file")
        command.add_argument("--page", type=Path, help="a page like docs/power.md, to update")
        command.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)),
                             choices=range(1, 1025), metavar="N", help="simulations at a time")
    scoring.add_argument("lists", type=Path, nargs="+", help="such as applications.txt")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    options.programs, options.warpmill = options.programs.absolute(), options.warpmill.absolute()
    try:
        if not (options.programs / "replay.so").exists():
            raise Problem(f"{options.programs} lacks replay.so: run `make power-programs`")
        options.action(options)
    except (Problem, OSError, subprocess.CalledProcessError) as problem:
        sys.exit(f"power.py: {problem}")


if __name__ == "__main__":
    main()
