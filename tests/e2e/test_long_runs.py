import json
import os
import pty
import subprocess
from pathlib import Path

from harness import (MODES, WARPMILL, assert_refused, assert_same, cases, environment, execute,
                     program, simulate)

SPINNING_LINE = "phases.cu:17"


@cases([("1-2", [1, 2]), ("0, 3-", [0, 3, 4]), ("profiler", [2]), ("scale", [1, 2, 3]),
        ("scale<2, 1>,f*", [0, 1, 3]), ("_Z5awaitPVii", [4])])
def test_only_the_chosen_launches_are_timed(folder: Path, case: tuple[str, list[int]]) -> None:
    selection, timed = case
    run = simulate(folder, "phases", flags=["--time-kernels", selection])
    assert run.stdout == "763\n"
    assert [index for index, kernel in enumerate(run.kernels) if kernel["timed"]] == timed
    assert all((kernel["cycles"] > 0) == kernel["timed"] for kernel in run.kernels)
    assert run.totals["timed_launches"] == len(timed)
    assert run.totals["warps"] == sum(run.kernels[index]["warps"] for index in timed)
    other = simulate(folder, "phases", threads=3, keys={"engine.quantum": 1},
                     flags=["--time-kernels", selection])
    assert_same(other.simulated, run.simulated)


def test_the_summary_marks_kernels_that_were_not_timed(folder: Path) -> None:
    rows = execute(folder, WARPMILL, "run", "--time-kernels=0", program("phases")).stderr
    assert "not timed" in rows and "nan" not in rows, rows


@cases(["3-1", "1,,2", "2x"])
def test_a_bad_selection_is_refused(folder: Path, selection: str) -> None:
    assert_refused(simulate(folder, "phases", flags=["--time-kernels", selection], status=1),
                   "--time-kernels", "not a launch number")


def test_a_launch_limit_keeps_the_launches_before_it(folder: Path) -> None:
    run = simulate(folder, "phases", flags=["--max-launches", 2], status=124)
    assert_refused(run, "stopped by --max-launches")
    assert run.stats["stopped_by"] == "max-launches"
    assert run.kernels == simulate(folder, "phases", flags=["--max-launches", 5]).kernels[:2]


@cases(MODES)
def test_a_cycle_limit_shows_where_a_kernel_spins(folder: Path, mode: str) -> None:
    run = simulate(folder, "phases", "spin", mode=mode, flags=["--max-cycles", "1e5"], status=124)
    assert_refused(run, "stopped by --max-cycles", "_Z5awaitPVii", "4 warps", SPINNING_LINE)
    assert run.stdout == "763\n" and run.stats["stopped_by"] == "max-cycles"
    assert [kernel["faulted"] for kernel in run.kernels] == [False] * 4 + [True]
    if mode == "timing":
        cut = run.kernels[-1]
        assert 3.8 < cut["resident_warp_cycles"] / cut["cycles"] <= 4
        assert cut["issue_slots"] > cut["slots_issued"] > 0
    other = simulate(folder, "phases", "spin", mode=mode, threads=2, keys={"engine.quantum": 1},
                     flags=["--max-cycles", "1e5"], status=124)
    assert_same(other.simulated, run.simulated)


def test_activity_leaves_out_the_gaps_between_launches(folder: Path) -> None:
    run = simulate(folder, "launches", 50, keys={"launch.gap": 50000, "launch.end_latency": 0})
    activity = run.stats["activity"]
    assert 1 <= activity["interval_cycles"] * len(activity["ipc"]) / run.totals["cycles"] < 1.2


def test_activity_adds_up_however_long_the_run(folder: Path) -> None:
    run = simulate(folder, "phases", "spin", flags=["--max-cycles", "1e6"], status=124)
    activity = run.stats["activity"]
    assert 128 < len(activity["ipc"]) <= 256
    assert activity["start_cycle"] == sorted(set(activity["start_cycle"]))
    whole = simulate(folder, "phases")
    by_sm = whole.stats["activity"]["sm_warp_instructions"]
    assert len(by_sm) == 132 and sum(map(sum, by_sm)) == whole.totals["warp_instructions"]


def test_the_timeline_has_kernels_copies_blocks_and_counters(folder: Path) -> None:
    run = simulate(folder, "phases", flags=["--timeline", "trace.json"])
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    slices = {kind: [event for event in events if event.get("cat") == kind]
              for kind in ("kernel", "copy", "block")}
    assert [event["name"] for event in slices["kernel"][:2]] == ["fill", "scale<2, 1>"]
    assert [event["args"]["bytes"] for event in slices["copy"]] == [4]
    assert len(slices["block"]) == run.totals["blocks"]
    for block in slices["block"]:
        kernel = slices["kernel"][int(block["name"].split()[1])]
        kernel_end = kernel["ts"] + kernel["dur"]
        assert kernel["ts"] < block["ts"] < block["ts"] + block["dur"] < kernel_end
    assert any(event["ph"] == "C" and event["args"]["value"] > 0 for event in events)


def test_a_terminal_shows_progress(folder: Path) -> None:
    reader, terminal = pty.openpty()
    with subprocess.Popen([WARPMILL, "run", "--threads=1", "--", program("phases"), "spin"],
                          stdout=subprocess.DEVNULL, stderr=terminal,
                          env=environment({"TERM": "xterm"})) as process:
        os.close(terminal)
        shown = b""
        while b"ops/s" not in shown:
            shown += os.read(reader, 1024)
        process.kill()
    os.close(reader)
    assert b"#4 await: 0/2 blocks" in shown, shown


@cases(MODES)
def test_a_traced_warp_shows_its_values_and_changes_nothing(folder, mode):
    run = simulate(folder, "phases", mode=mode, flags=["--trace", "launch=1, block=299,warp=1"])
    doubled = " ".join(f"{2 * thread + 1:x}" for thread in range(32, 64))
    assert f" = {doubled}\n" in run.stderr and " = 12b in each\n" in run.stderr, run
    assert run.stderr.count("EXIT") == 1
    assert_same(run.simulated, simulate(folder, "phases", mode=mode).simulated)


@cases([("launch=1,warp=2", "of 2 warps"), ("launch=5", "never made")])
def test_a_trace_of_no_warp_says_so(folder, case):
    assert case[1] in simulate(folder, "phases", flags=["--trace", case[0]]).stderr
