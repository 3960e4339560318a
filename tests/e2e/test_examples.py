"""The examples and the benchmark's workloads check their own results."""

from pathlib import Path

from harness import MODES, ROOT, cases, simulate

# Sizes that end in a part-filled block, where the program allows one.
ARGUMENTS: dict[str, list[int]] = {
    "hello": [], "vector_add": [30001], "matrix_multiply": [50], "likelihood": [1001],
    "dense": [96], "stencil": [101, 3], "streaming": [50001], "graph": [3001],
    "atomics": [20001, 100], "narrow": [201], "launches": [300],
}
NAMES = sorted(path.stem for folder in ("examples", "perf/workloads")
               for path in (ROOT / folder).glob("*.cu"))


@cases(NAMES)
def test_both_modes(folder: Path, name: str) -> None:
    timing, functional = (simulate(folder, name, *ARGUMENTS[name], mode=mode) for mode in MODES)
    for run in timing, functional:
        assert run.stdout.endswith(": correct\n") and not run.stderr, run
    assert timing.totals["cycles"] > 0 == functional.totals["cycles"]
    assert timing.totals["warps"] == functional.totals["warps"]
    if name != "graph":  # its threads race to mark a vertex
        for counter in "warp_instructions", "ptx_warp_instructions", "thread_instructions":
            assert timing.totals[counter] == functional.totals[counter] > 0, counter
    for kernel in timing.kernels:
        stalls = sum(slots for counter, slots in kernel.items() if counter.startswith("stall_"))
        assert kernel["slots_issued"] + kernel["slots_idle"] + stalls == kernel["issue_slots"]


def test_device_printf(folder: Path) -> None:
    lines = simulate(folder, "hello").stdout.splitlines()
    assert lines[0] == "NVIDIA H100 80GB HBM3, 132 SMs"
    assert sorted(lines[1:-1]) == [f"Hello from block {block}, thread {thread}"
                                   for block in range(2) for thread in range(4)]


def test_events_report_simulated_time(folder: Path) -> None:
    run = simulate(folder, "vector_add", 200000)
    microseconds = float(run.stdout.split(" in ")[1].split()[0])
    # The launch's gap and an event's own cost lie between the events too.
    assert 0 < microseconds - run.totals["simulated_seconds"] * 1e6 < 3, run


def test_tiling_cuts_loads(folder: Path) -> None:
    naive, tiled = simulate(folder, "matrix_multiply", 64).kernels
    assert naive["shared_accesses"] == 0 < tiled["shared_accesses"]
    assert naive["l1_load_sectors"] > 4 * tiled["l1_load_sectors"]
