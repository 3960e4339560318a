"""Energy in the statistics and the summary, and the calibration procedure on the simulator."""

import json
import math
import os
import re
import sys
from pathlib import Path

from harness import PROGRAMS, ROOT, WARPMILL, Result, cases, execute, program, simulate

POWER = ROOT / "perf" / "power"


def power(folder: Path, *arguments: object, status: int = 0) -> Result:
    program("replay.so")
    return execute(folder, sys.executable, POWER / "power.py", "--warpmill", WARPMILL,
                   "--programs", PROGRAMS, *arguments, status=status)


def close(left: float, right: float, tolerance: float = 1e-4) -> bool:
    return math.isclose(left, right, rel_tol=tolerance)


def test_parts_add_up_at_any_thread_count(folder: Path) -> None:
    run = simulate(folder, "matrix_multiply", 128)
    for entry in *run.kernels, run.totals:
        parts = [value for name, value in entry.items() if re.fullmatch("energy_.+_joules", name)]
        assert close(sum(parts), entry["energy_joules"]), entry
        assert close(entry["mean_power_watts"] * entry["simulated_seconds"], entry["energy_joules"])
    naive, tiled = run.kernels
    assert close(naive["energy_joules"] + tiled["energy_joules"], run.totals["energy_joules"])
    assert naive["energy_shared_joules"] == 0 < tiled["energy_shared_joules"]
    assert simulate(folder, "matrix_multiply", 128, threads=3).simulated == run.simulated


def test_quiet_data_saves_energy_and_no_time(folder: Path) -> None:
    runs = [simulate(folder, "loads", f"l2_read{data}", 1) for data in ("", "/small", "/zero")]
    busy, small, zero = (run.totals for run in runs)
    # Two of the floats 0 to 7 differ in 3 of their 32 bits, on average.
    for totals, rate in (busy, 0.41), (small, 3 / 32), (zero, 0):
        assert close(totals["load_toggles"] / totals["load_bits"], rate, 0.15), totals
        assert close(totals["noc_toggles"], rate * 256 * totals["l1_fill_sectors"], 0.15), totals
        assert totals["cycles"] == busy["cycles"]
    assert zero["energy_joules"] < small["energy_joules"] < busy["energy_joules"]
    other = simulate(folder, "loads", "l2_read", 1, threads=2, flags=["--simd=portable"])
    assert other.simulated == runs[0].simulated


def test_sample_stands_for_every_burst(folder: Path) -> None:
    sampled, whole = (simulate(folder, "dense", 256, keys=keys).totals
                      for keys in ({}, {"power.sample_period": 1}))
    # Each of 8 x 8 blocks reads two strips of 32 x 256 floats.
    assert whole["load_bits"] == 64 * 2 * 32 * 256 * 32 and whole["store_bits"] == 256 * 256 * 32
    assert whole["cached_accesses"] == (whole["load_bits"] + whole["store_bits"]) / 1024, whole
    for name in "operand_toggles", "lane_toggles", "load_toggles":
        assert sampled[name] != whole[name] and close(sampled[name], whole[name], 0.15), name
    assert close(sampled["energy_joules"], whole["energy_joules"], 0.02)


@cases(["api_memory", "thrust_cub"])
def test_host_addresses_do_not_reach_the_energy(folder: Path, name: str) -> None:
    """One gives a kernel registered memory; the other, a struct whose padding is off the stack."""
    runs = {simulate(folder, name, keys={"power.sample_period": 1}).simulated for _ in range(3)}
    assert len(runs) == 1


def test_power_over_time_is_level_while_the_work_is(folder: Path) -> None:
    run = simulate(folder, "narrow", 300, keys={"power.sm_cycle_pj": 50000})
    watts = run.stats["activity"]["mean_power_watts"]
    assert close(watts[len(watts) // 2], run.totals["mean_power_watts"], 0.02), watts
    assert max(watts) < 1.05 * run.totals["mean_power_watts"], watts


def test_overlapping_launches_pay_for_time_once(folder: Path) -> None:
    run = simulate(folder, "host_habits", "overlap", keys={"sm.count": 1})
    busy = end = 0
    for start, cycles in sorted((each["start_cycle"], each["cycles"]) for each in run.kernels):
        busy += max(start + cycles - max(start, end), 0)
        end = max(end, start + cycles)
    gpu = run.stats["gpu"]
    joules = gpu["power.constant_watts"] * busy / (gpu["gpu.clock_mhz"] * 1e6)
    assert run.totals["cycles"] > 1.2 * busy
    assert close(run.totals["energy_constant_joules"], joules, 0.05), (run.totals, joules)


@cases(["h100", "a100", "version4"])
def test_summary_says_whether_it_is_calibrated(folder: Path, name: str) -> None:
    imported = ROOT / "tests" / "data" / name
    run = execute(folder, WARPMILL, "run", "--gpu", imported if imported.exists() else name,
                  program("vector_add"), 1000)
    line = re.search(r"^warpmill: [\d.]+ uJ at \d+ W(.*): constant \d+%", run.stderr, re.M)
    assert line and line[1] == ("" if name == "h100" else " (uncalibrated)"), run


def test_fit_finds_planted_energies_and_none_negative(folder: Path) -> None:
    script = ("import model; rows = [[1, 0, 0], [1, 1, 0], [0, 2, 0], [0, 0, 5]];"
              "print(*model.fit_non_negative(rows, [3, 10, 14, -1]))")
    run = execute(folder, sys.executable, "-Bc", script, env={"PYTHONPATH": POWER})
    first, second, third = map(float, run.stdout.split())
    assert close(first, 3, 0.01) and close(second, 7, 0.01) and third == 0, run


def test_score_on_recorded_readings(folder: Path) -> None:
    lines = [line for line in (POWER / "applications.txt").read_text().splitlines()
             if line.startswith(("vector_add", "likelihood", "narrow"))]
    for line in lines:
        program(line.split()[2])
    (folder / "list.txt").write_text("\r\n".join(["[first]", *lines[:2], "[second]", lines[2]]))
    page = folder / "page.md"
    page.write_text("before\n<!-- score -->\nstale\n<!-- /score -->\nafter\n")
    table = power(folder, "score", POWER / "recorded" / "h100-applications.json", "list.txt",
                  "--page", page).stdout
    error = re.search(r"average power\*\* .* ([\d.]+)% \|$", table, re.M)
    assert "| 2 first | 1 second | 3 in all |" in table and error and float(error[1]) < 8, table
    assert page.read_text() == f"before\n<!-- score -->\n{table}\n<!-- /score -->\nafter\n"


def test_bad_input_is_named(folder: Path) -> None:
    readings = POWER / "recorded" / "h100-applications.json"
    (folder / "other.json").write_text(json.dumps({"format": 2, "readings": {}}))
    (folder / "words.txt").write_text("narrow first narrow\n")
    (folder / "late.txt").write_text(f"narrow 5 {os.path.abspath(program('narrow'))} 10\n")
    for arguments, phrase in ((("other.json", "late.txt"), "holds no readings"),
                              ((readings, "words.txt"), "words.txt:1: expected"),
                              ((readings, "late.txt", "--page=late.txt"), "needs the lines"),
                              ((readings, "late.txt"), "did not repeat launch 5")):
        assert phrase in power(folder, "score", *arguments, status=1).stderr
