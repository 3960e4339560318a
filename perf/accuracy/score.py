#!/usr/bin/env python3
"""Scores simulated runs against an H100, on the launches that both have."""

import argparse
import sys
from pathlib import Path
from typing import Callable, Iterable

from launches import VARIANT_COLUMNS, InputError, Workload, percent_error, read_workloads
from plot import correlation_plot

BEGIN, END = "<!-- {} scores: written by perf/accuracy/score.py -->", "<!-- end of scores -->"
PLOTTED_SET = "rodinia"
LONG_LAUNCH_CYCLES = 20000


def mean(errors: Iterable[float | None], unit: str = "%") -> str:
    sizes = [abs(error) for error in errors if error is not None]
    return f"{sum(sizes) / len(sizes):.1f}{unit}" if sizes else "-"


def signed(error: float | None, unit: str = "%") -> str:
    return "-" if error is None else f"{round(error, 1) + 0:+.1f}{unit}"


def worst(workloads: list[Workload]) -> str:
    if not workloads:
        return "-"
    workload = max(workloads, key=lambda each: abs(each.error("cycles") or 0))
    return f"{signed(workload.error('cycles'))} ({workload.name} {workload.variant})"


def long_launches(workloads: list[Workload]) -> str:
    errors = [percent_error(launch.simulated.cycles, launch.hardware.cycles)
              for workload in workloads for launch in workload.launches
              if launch.hardware.cycles > LONG_LAUNCH_CYCLES]
    return f"{mean(errors)} ({len(errors):,} launches)"


def mean_of(counter: str) -> Callable[[list[Workload]], str]:
    return lambda workloads: mean(workload.error(counter) for workload in workloads)


SUMMARY: dict[str, Callable[[list[Workload]], str]] = {
    "Workloads": lambda workloads: str(len(workloads)),
    "Cycles": mean_of("cycles"),
    "Cycles, worst workload": worst,
    f"Cycles, each launch over {LONG_LAUNCH_CYCLES:,}": long_launches,
    "Warp instructions": mean_of("warp_instructions"),
    "L1 load sectors": mean_of("l1_load_sectors"),
    "L1 hit rate": lambda workloads: mean(map(Workload.hit_rate_error, workloads), " points"),
}


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (headings, rule, *rows))


def workload_table(workloads: list[Workload]) -> str:
    return table(
        ["Workload", "Launches", "H100 cycles", "Cycles", "Instructions", "L1 sectors",
         "L1 hit rate"],
        ([f"{each.name} {each.variant}", f"{len(each.launches)} of {each.measured_launches}",
          f"{each.sums('cycles')[1]:,}", signed(each.error("cycles")),
          signed(each.error("warp_instructions")), signed(each.error("l1_load_sectors")),
          signed(each.hit_rate_error(), "")] for each in workloads))


def scores(workloads: list[Workload], figure: str = "") -> str:
    tuning = [workload for workload in workloads if not workload.set_aside]
    set_aside = [workload for workload in workloads if workload.set_aside]
    summary = table(["Mean absolute error", "All", "Used for tuning", "Set aside"],
                    ([name, score(workloads), score(tuning), score(set_aside)]
                     for name, score in SUMMARY.items()))
    return (f"{summary}\n{figure}### Used for tuning\n\n{workload_table(tuning)}\n"
            f"### Set aside\n\n{workload_table(set_aside)}")


def write_page(page: Path, measured_set: str, workloads: list[Workload]) -> None:
    before, begin, rest = page.read_text().partition(BEGIN.format(measured_set))
    _, end, after = rest.partition(END)
    if not begin or not end:
        raise InputError(f"{page} needs the lines {BEGIN.format(measured_set)} and {END}")
    figure = ""
    if measured_set == PLOTTED_SET:
        plot = page.with_suffix(".svg")
        plot.write_text(correlation_plot(workloads))
        figure = f"![Simulated against measured cycles, for each workload]({plot.name})\n\n"
    page.write_text(f"{before}{begin}\n\n{scores(workloads, figure)}\n{END}{after}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+",
                        help="a study of rodinia or rodinia-large, or a folder that holds "
                             "NAME.SIZE/stats.json or, for the other suites, "
                             "NAME.SUITE/stats.json; a later one's runs replace an earlier one's")
    parser.add_argument("--page", type=Path, help="also write the scores into this Markdown page, "
                                                  "and the plot beside it")
    arguments = parser.parse_args()
    try:
        workloads = read_workloads(arguments.folders)
        if not workloads:
            raise InputError("no launch was timed; run in timing mode")
        for measured_set in VARIANT_COLUMNS:
            members = [each for each in workloads if each.measured_set == measured_set]
            if members and arguments.page:
                write_page(arguments.page, measured_set, members)
            if members:
                print(f"## {measured_set}\n\n{scores(members)}")
    except (InputError, OSError) as error:
        sys.exit(f"score.py: {error}")


if __name__ == "__main__":
    main()
