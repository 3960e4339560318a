"""Kernels that are wrong: `--check memory`, and deadlocks."""

import re
from operator import itemgetter
from pathlib import Path

from harness import MODES, ROOT, assert_refused, assert_same, cases, simulate

PROGRAMS = ROOT / "tests" / "e2e" / "programs"
BUILDS = ["mistakes", "mistakes_debug"]
CHECK = ["--check", "memory"]
ACCESSES = {
    "global_past_end": r"out-of-bounds access to address 0x\w+, at offset 256 in an .* 256 bytes",
    "global_before_start": "out-of-bounds .* at offset -4 ",
    "global_freed": "use after free of address 0x",
    "global_unwritten": "uninitialised read of address 0x",
    "atomic_unwritten": "uninitialised read of address 0x",
    "atomic_past_end": "out-of-bounds .* at offset 256 ",
    "vector_unwritten": r"uninitialised read of address 0x\w+04$",
    "shared_past_end": "out-of-bounds access to shared address .* offset 256 .* of 256 bytes",
    "shared_into_next": "out-of-bounds access to shared address .* offset 380 .* of 256 bytes",
    "shared_into_previous": "out-of-bounds access to shared address .* offset -4 .* of 256 bytes",
    "shared_unwritten": "uninitialised read of shared address 0x300",
    "branch_on_unwritten": "uninitialised read of shared address 0x300",
    "local_past_end": "out-of-bounds access to local address .* offset 32 .* of 32 bytes",
    "local_into_next": "out-of-bounds access to local address .* offset 36 .* of 32 bytes",
    "local_in_callee": "out-of-bounds access to local address .* offset 16 .* of 16 bytes",
    "local_unwritten": "uninitialised read of local address 0x20",
    "pinned_unwritten": r"uninitialised read of address 0x\w+0c$",
    "managed_unwritten": r"uninitialised read of address 0x\w+04$",
    "copied_unwritten": r"uninitialised read of address 0x\w+04$",
    "texel_unwritten": r"uninitialised read of address 0x\w+04$",
    "filtered_unwritten": r"uninitialised read of address 0x\w+0[8c]$",
    "surface_unwritten": r"uninitialised read of address 0x\w+04$",
    "copy_unwritten": "uninitialised read of address 0x",
    "copy_past_end": "out-of-bounds .* at offset 256 ",
    "heap_past_end": "out-of-bounds access to the device heap, at address 0x",
    "heap_unwritten": "uninitialised read of address 0x",
    "heap_freed": "use after free of address 0x",
    "free_twice": r"free\(\) .* twice, at address 0x55",
}
DEADLOCKS = {
    "barriers_differ": "barrier 1 has 1 of 2 warps, .*: warp 0; barrier 2 has 1 .*: warp 1$",
    "mbarrier_short": "an mbarrier's phase never ends, waiting at .*: warp 0 1$",
    "mbarrier_and_barrier": "barrier 0 has 1 of 2 warps, .*: warp 1; an mbarrier's .*: warp 0$",
    "library_barrier_short": "an mbarrier's phase never ends",
}


def marked_line(name: str) -> str:
    lines = (PROGRAMS / "mistakes.cu").read_text().splitlines()
    numbers = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {name}")]
    return f"mistakes.cu:{numbers[0]}," if numbers else ""


@cases(ACCESSES)
def test_a_wrong_access_is_an_error(folder: Path, name: str) -> None:
    for mode in MODES:
        run = simulate(folder, "mistakes", name, mode=mode, flags=CHECK, status=1)
        # The toolkit's atomics are inlined, and their lines are those of its headers.
        assert_refused(run, f"kernel {name}, block (1,0,0), thread (35,0,0)",
                       "PTX line" if name.startswith("atomic") else marked_line(name))
        assert re.search(ACCESSES[name], run.stderr), run
        assert run.stdout == "700\n" and run.kernels[0]["faulted"]
        other = simulate(folder, "mistakes", name, mode=mode, threads=3, flags=CHECK, status=1,
                         keys={"engine.quantum": 1})
        assert_same(other.stderr + other.simulated, run.stderr + run.simulated)


@cases(["shared_into_next", "local_into_next", "local_in_callee"])
def test_an_overrun_is_found_in_a_debug_build(folder: Path, name: str) -> None:
    run = simulate(folder, "mistakes_debug", name, flags=CHECK, status=1)
    assert re.search(ACCESSES[name], run.stderr) and marked_line(name) in run.stderr, run


@cases(BUILDS, MODES)
def test_right_kernels_raise_no_alarm(folder: Path, build: str, mode: str) -> None:
    run = simulate(folder, build, "none", mode=mode, flags=CHECK)
    assert_same(run.stdout + run.stderr, "0\n")
    resources = itemgetter("shared_bytes", "blocks_per_sm")
    unchecked = simulate(folder, build, "none", mode=mode)
    assert [*map(resources, run.kernels)] == [*map(resources, unchecked.kernels)]


@cases(["async_copies", "nested_launches", "tensor_forms"])
def test_checking_changes_no_result(folder: Path, name: str) -> None:
    run = simulate(folder, name, mode="functional", flags=CHECK)
    assert_same(run.stdout, (PROGRAMS / f"{name}.expected").read_text(), run.stderr)


def test_unchecked_a_stray_access_is_a_warning(folder: Path) -> None:
    run = simulate(folder, "mistakes", "global_past_end")
    assert run.stdout == "0\n" and run.stderr.count("warning: ") == 1
    assert marked_line("global_past_end") in run.stderr and not run.kernels[0]["faulted"]


@cases(BUILDS, DEADLOCKS, MODES)
def test_a_deadlock_says_who_waits_for_what(folder: Path, build: str, name: str, mode: str) -> None:
    run = simulate(folder, build, name, mode=mode, flags=["--max-cycles=1e7"])
    assert f"kernel {name}, block (1,0,0): deadlock" in run.stderr, run
    assert re.search(DEADLOCKS[name], run.stderr) and marked_line(name) in run.stderr, run
    assert run.stdout == "702\n" and run.kernels[0]["faulted"]
    other = simulate(folder, build, name, mode=mode, threads=2, keys={"engine.quantum": 1})
    assert_same(other.stderr + other.simulated, run.stderr + run.simulated)


@cases([("illegal", "illegal access to address 0x0"), ("misaligned", "misaligned access to"),
        ("trap", ": trap"), ("assert", "assert was triggered"), ("stack", "cudaLimitStackSize")])
def test_a_fault_names_its_place(folder: Path, case: tuple[str, str]) -> None:
    run = simulate(folder, "faults", case[0])
    assert "block (0,0,0), thread (0,0,0), PTX line " in run.stderr and case[1] in run.stderr, run
    assert run.kernels[0]["faulted"]
