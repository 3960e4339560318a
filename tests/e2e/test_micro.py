"""The microbenchmarks on the simulator, against the figures that a real H100 gave."""

import math
import re
import sys
from pathlib import Path

from harness import ROOT, WARPMILL, Result, assert_same, cases, execute, program, simulate

MICRO = ROOT / "perf" / "micro"
RECORDED = MICRO / "recorded" / "h100.txt"
GAPS = MICRO / "recorded" / "h100-gaps.txt"
GROUPS = re.findall(r"^GROUP\((\w+)", (MICRO / "groups.def").read_text(), re.M)

TOLERANCE_PERCENT = 5
CLOSED_PERCENT = 2  # a known gap that has shrunk to this must leave the list


def rows_of(text: str, group: str = "") -> dict[str, float]:
    rows = (line.split() for line in text.splitlines() if line and not line.startswith("#"))
    return {row[0]: float(row[1].rstrip("%")) for row in rows if row[0].startswith(group)}


def calibrate(folder: Path, *arguments: object, status: int = 0) -> Result:
    return execute(folder, sys.executable, MICRO / "calibrate.py", "--warpmill", WARPMILL,
                   "--program", program("micro"), *arguments, status=status)


def keys_of(folder: Path, gpu: object) -> dict[str, str]:
    keys, section = {}, ""
    for line in execute(folder, WARPMILL, "config", "show", gpu).stdout.splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif " = " in line:
            name, value = line.split(" = ", 1)
            keys[f"{section}.{name}"] = value
    return keys


@cases(GROUPS)
def test_matches_the_h100(folder: Path, group: str) -> None:
    simulated = rows_of(simulate(folder, "micro", "--repeats", 1, group).stdout)
    hardware = rows_of(RECORDED.read_text(), f"{group}.")
    gaps = rows_of(GAPS.read_text(), f"{group}.")
    assert simulated.keys() == hardware.keys() >= gaps.keys(), "the rows differ: record them again"
    faults = []
    for name, value in simulated.items():
        error = 100 * (value / hardware[name] - 1)
        limit = TOLERANCE_PERCENT + 1.1 * abs(gaps.get(name, 0))
        if abs(error) > limit:
            faults.append(f"{name} {error:+.0f}% ({value} for {hardware[name]}) is too far out")
        elif name in gaps and abs(error) < CLOSED_PERCENT:
            faults.append(f"{name} now matches: remove it from {GAPS.name}")
    assert not faults, "\n".join(faults)


def test_the_defaults_are_the_h100(folder: Path) -> None:
    (folder / "h100.ini").write_text("format = 1\n")
    preset, defaults = keys_of(folder, "h100"), keys_of(folder, folder / "h100.ini")
    for description in "gpu.product", "gpu.checked":
        del preset[description], defaults[description]
    assert_same(str(preset).replace(", ", "\n"), str(defaults).replace(", ", "\n"),
                "a value must change in both configs/h100.ini and the table of keys")


def test_a_draft_recovers_a_gpu_from_its_figures(folder: Path) -> None:
    secrets = {"sm.count": 20, "gpu.clock_mhz": 1500, "pipe.fp64_interval": 16,
               "pipe.fp64_latency": 40, "pipe.sfu_latency": 21, "shared.latency": 19,
               "l1.latency": 41, "constant.second_latency": 50, "sm.barrier_latency": 30,
               "sm.fence_latency": 400, "launch.gap": 5000, "noc.latency": 80,
               "l2.link_latency": 130}
    run = simulate(folder, "micro", "--repeats", 1, "device", "pipe", "shared", "constant", "l1",
                   "barrier", "fence", "launch", "l2", keys=secrets)
    # As an editor on Windows would save it.
    (folder / "card.txt").write_text(run.stdout + "\n", encoding="utf-8-sig", newline="\r\n")
    calibrate(folder, "draft", "card.txt", "--out", "card.ini")
    assert "extends = h100" in (folder / "card.ini").read_text()
    drafted = keys_of(folder, folder / "card.ini")
    for key, value in secrets.items():
        assert math.isclose(float(drafted[key]), value, rel_tol=0.02), f"{key} = {drafted[key]}"
    table = calibrate(folder, "compare", "card.txt", "--gpu", "card.ini", "barrier").stdout
    assert "10 of 10 rows are within 5%" in table, table


def test_bad_figures_are_refused(folder: Path) -> None:
    for text, message in [("device.sms 132 count\n", "lacks the line '# format: 1'"),
                          ("# format: 1\ndevice.sms many count\n", "bad.txt:2: expected"),
                          ("# format: 1\nl1.latency 32 cycles\n", "the group 'device'")]:
        (folder / "bad.txt").write_text(text)
        run = calibrate(folder, "draft", "bad.txt", "--out", "bad.ini", status=1)
        assert message in run.stderr and not (folder / "bad.ini").exists(), str(run)
    assert "'cache' is not a group" in execute(folder, program("micro"), "cache", status=2).stderr
