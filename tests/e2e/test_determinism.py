"""Output and statistics do not depend on how the host does the work."""

import platform
from pathlib import Path
from typing import Iterator

from harness import BUILD, MODES, Skip, assert_same, cases, execute, program, simulate

PROGRAMS: dict[str, list[int]] = {
    "races": [], "matrix_multiply": [96], "graph": [6000], "likelihood": [5000],
    "async_copies": []}
# The CPU features that x86-64-v3 and -v4 add last.
VECTOR_PATHS = {"portable": "", "avx2": "avx2", "avx512": "avx512vl"}


def host_choices(mode: str) -> Iterator[list[str]]:
    yield from ([f"--threads={threads}"] for threads in (1, 2, 3, 8))
    if mode == "timing":
        for threads, memory_threads in (2, 1), (3, 1), (8, 3):
            yield [f"--threads={threads}", f"--mem-threads={memory_threads}"]
    yield ["--set=engine.quantum=1"]
    yield ["--set=engine.quantum=1", "--threads=2"]
    features = Path("/proc/cpuinfo").read_text()
    yield from ([f"--simd={path}"] for path, feature in VECTOR_PATHS.items() if feature in features)


@cases(PROGRAMS, MODES)
def test_host_cannot_show(folder: Path, name: str, mode: str) -> None:
    def observe(flags: list[str]) -> str:
        run = simulate(folder, name, *PROGRAMS[name], mode=mode, flags=["--lines=lines", *flags])
        for flag, value in (flag[2:].rsplit("=", 1) for flag in flags):
            field = flag.removeprefix("set=").replace("-", "_")
            assert str(run.stats["host"][field]) == value, f"{flag} had no effect"
        return run.simulated + (folder / "lines").read_text()

    expected = observe([])
    for flags in host_choices(mode):
        assert_same(observe(flags), expected, flags)


@cases([1, 2, 128])
def test_early_dispatch_cannot_show(folder: Path, max_concurrent: int) -> None:
    """A shared quantum places the next epoch's blocks itself; quanta of one cycle are too light."""
    keys = {"launch.max_concurrent": max_concurrent, "launch.latency": 0, "launch.end_latency": 0,
            "launch.gap": 0}
    expected = simulate(folder, "interruptions", keys=keys | {"engine.quantum": 1}).simulated
    for threads in 1, 3:
        assert_same(simulate(folder, "interruptions", keys=keys, threads=threads).simulated,
                    expected, threads)


@cases(VECTOR_PATHS)
def test_tensor_cores_on_each_vector_path(folder: Path, path: str) -> None:
    if VECTOR_PATHS[path] not in Path("/proc/cpuinfo").read_text():
        raise Skip(f"this CPU lacks {path}")
    run = simulate(folder, "tensor_forms", mode="functional", flags=[f"--simd={path}"])
    assert_same(run.stdout, (Path(__file__).parent / "programs/tensor_forms.expected").read_text())
    # The dearest, on 4-bit numbers, is emulated by 230 more instructions.
    for kernel in run.stats["kernels"]:
        assert 0 < kernel["warp_instructions"] <= 231 * kernel["ptx_warp_instructions"], kernel


def test_races_are_real(folder: Path) -> None:
    """Otherwise the test above would prove little."""
    slower = simulate(folder, "races", keys={"launch.blocks_per_cycle": 0.01})
    assert slower.stdout.splitlines()[-1] != simulate(folder, "races").stdout.splitlines()[-1]


@cases(["races", "matrix_multiply", "interruptions"], [0, 1])
def test_thread_sanitizer(folder: Path, name: str, memory_threads: int) -> None:
    """With two threads even a small host has workers that spin, and four share a commit."""
    warpmill = BUILD / "tsan" / "bin" / "warpmill"
    if not warpmill.exists():
        raise Skip("`make tsan` builds what this needs")
    sanitizer = execute(folder, "gcc", "-print-file-name=libtsan.so").stdout.strip()
    # Its shadow memory does not allow for all the address randomisation of newer kernels.
    run = execute(folder, "setarch", platform.machine(), "-R", "env", f"LD_PRELOAD={sanitizer}",
                  warpmill, "run", "--quiet", f"--threads={2 + 2 * memory_threads}",
                  f"--mem-threads={memory_threads}", program(name), *PROGRAMS.get(name, []),
                  env={"TSAN_OPTIONS": "halt_on_error=1"})
    assert not run.stderr, run
