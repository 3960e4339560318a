"""Signals, crashes, limits of the host, and programs that do more than call CUDA."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from harness import (MODES, WARPMILL, Result, Skip, assert_refused, assert_same, cases, environment,
                     execute, program, simulate)


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def launches(folder: Path) -> dict[str, int]:
    return {path.name: len(read(path)["kernels"]) for path in folder.iterdir()}


@contextmanager
def spinning(folder: Path, name: str, *flags: str) -> Iterator["subprocess.Popen[str]"]:
    # A shell starts its background jobs with SIGINT ignored.
    command = ["env", "--default-signal=INT", str(WARPMILL), "run", "--quiet", "--threads=2",
               "--stats=out.json", *flags, str(program("world")), name]
    with subprocess.Popen(command, cwd=folder, env=environment(), text=True,
                          start_new_session=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout and [process.stdout.readline() for _ in range(2)] == [
                "1\n", "spinning\n"]
            yield process
        finally:
            process.kill()


@cases([signal.SIGINT, signal.SIGTERM], MODES)
def test_a_signal_in_a_kernel_leaves_whole_statistics(folder: Path, number: signal.Signals,
                                                      mode: str) -> None:
    with spinning(folder, "spin", f"--mode={mode}") as process:
        os.killpg(process.pid, number)  # so the program also gets the copy that is passed on
        message = process.communicate(timeout=60)[1]
    assert process.returncode == -number and message.count("warpmill: ") == 1, message
    assert f"stopped by {number.name}; kernel _Z4spin" in message and "world.cu:" in message
    stats = read(folder / "out.json")
    assert stats["stopped_by"] == number.name and launches(folder) == {"out.json": 2}
    assert [kernel["faulted"] for kernel in stats["kernels"]] == [False, True]


def test_a_second_signal_kills_at_once(folder: Path) -> None:
    # Nothing reads its output, so it comes to a halt inside the kernel's printf.
    with spinning(folder, "flood", "--mode=functional") as process:
        child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
        assert process.stdout
        with open(f"/proc/{child}/fd/1", "wb", buffering=0) as pipe:
            os.set_blocking(pipe.fileno(), False)
            while pipe.write(b"\n"):
                pass
        time.sleep(0.5)
        process.terminate()
        time.sleep(0.5)
        assert process.poll() is None
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert launches(folder) == {"out.json.partial": 1}


@cases(["handler", "chained_handler"])
def test_the_programs_handler_is_left_alone(folder: Path, name: str) -> None:
    with spinning(folder, name) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 42
    assert launches(folder) == {"out.json.partial": 1}


def test_a_crash_keeps_launches_that_finished_out_of_order(folder: Path) -> None:
    run = simulate(folder, "world", "crash", status=-signal.SIGKILL)
    assert "stats.json.partial and " in run.stderr and "stats.json.early" in run.stderr
    assert launches(folder) == {"stats.json.partial": 1, "stats.json.early": 2}
    assert [kernel["launch"] for kernel in read(folder / "stats.json.early")["kernels"]] == [2, 3]
    simulate(folder, "host_habits", "overlap")
    assert launches(folder) == {"stats.json": 5}


@cases([("segfault", -signal.SIGSEGV), ("abort", -signal.SIGABRT), ("_exit", 3)])
def test_a_sudden_end_keeps_the_finished_launches(folder: Path, case: tuple[str, int]) -> None:
    run = limited(folder, "-c 0", case[0], status=case[1])
    assert "out.json.partial" in run.stderr and launches(folder) == {"out.json.partial": 1}, run


def limited(folder: Path, limit: str, name: str, status: int | None = 0) -> Result:
    return execute(folder, "sh", "-c", f'trap "" XFSZ; ulimit {limit}; exec "$@"', "sh", WARPMILL,
                   "run", "--quiet", "--threads=2", "--stats=out.json", program("world"), name,
                   status=status)


def test_a_disk_that_fills_keeps_what_was_written(folder: Path) -> None:
    run = limited(folder, "-f 64", "many", status=1)
    assert "cannot write" in run.stderr and "out.json.partial" in run.stderr, run
    assert list(launches(folder)) == ["out.json.partial"]
    assert 1 < launches(folder)["out.json.partial"] < 50


def test_a_full_disk_is_found_before_the_simulation(folder: Path) -> None:
    (folder / "out.json").write_text("old")
    run = limited(folder, "-f 0", "none", status=1)
    assert_refused(run, "cannot write", "out.json")
    assert not run.stdout and [path.read_text() for path in folder.iterdir()] == ["old"]


def test_a_limit_on_memory_is_an_allocation_error_or_a_message(folder: Path) -> None:
    if "libasan" in execute(folder, "ldd", WARPMILL).stdout:
        raise Skip("a sanitizer needs terabytes of addresses")
    assert limited(folder, "-v 1500000", "fast_math").stdout.startswith("1\n300 right")
    assert limited(folder, "-v 1500000", "exhaust", status=None).stdout.startswith("1\n2 2\n")
    assert_refused(limited(folder, "-v 40000", "none", status=1), "ulimit -v")


def test_a_full_device_is_an_allocation_error(folder: Path) -> None:
    run = simulate(folder, "world", "exhaust", keys={"gpu.memory_size": "1GiB"})
    assert run.stdout == "1\n2 2\n2\n" and len(run.kernels) == 2


@cases([("exec", "1\n1\n"), ("failed_exec", "1\n2\n")])
def test_exec_finishes_the_work_and_the_statistics(folder: Path, case: tuple[str, str]) -> None:
    assert simulate(folder, "world", case[0]).stdout == case[1]
    assert launches(folder) == {"stats.json": 1, "stats.2.json": 1}


def test_ranks_each_get_a_file(folder: Path) -> None:
    assert sorted(simulate(folder, "world", "ranks").stdout.split()) == ["0", "1", "2"]
    assert launches(folder) == {"stats.json": 1, "stats.2.json": 1, "stats.3.json": 1}


@cases([("cuda", "opencl"), ("opencl", "cuda")])
def test_cuda_and_opencl_each_get_a_file(folder: Path, apis: tuple[str, str]) -> None:
    run = simulate(folder, "cuda_and_opencl", *apis)
    assert "stats.2.json" in run.stderr and launches(folder) == {"stats.json": 1, "stats.2.json": 1}
    assert [read(folder / name)["kernels"][0]["name"] for name in ("stats.json", "stats.2.json")] \
        == [f"from_{api}" for api in apis]


@cases(MODES)
def test_openmp_and_fast_math_stay_the_programs(folder: Path, mode: str) -> None:
    run = simulate(folder, "world", "fast_math", mode=mode, threads=2, env={"OMP_NUM_THREADS": 3})
    assert run.stdout == "1\n300 right, 3 of 3 threads round upward\n" and len(run.kernels) == 4


def test_taskset_sets_the_default_threads(folder: Path) -> None:
    execute(folder, "taskset", "-c", min(os.sched_getaffinity(0)), WARPMILL, "run",
            "--stats=out.json", program("world"), "none")
    assert read(folder / "out.json")["host"]["threads"] == 1


def test_a_host_may_wait_for_a_callback(folder: Path) -> None:
    runs = [simulate(folder, "world", "callback", threads=threads) for threads in (1, 2)]
    assert runs[0].stdout + runs[0].stderr == "1\n2\n"
    assert_same(runs[1].simulated, runs[0].simulated)


def test_a_silent_host_is_told_and_its_speed_leaves_no_mark(folder: Path) -> None:
    run = simulate(folder, "world", "slow")
    assert run.stdout == "1\n2\n" and run.stderr.count("CUDA_LAUNCH_BLOCKING=1") == 1, run
    assert_same(run.simulated, simulate(folder, "world", "no_wait").simulated)


def test_blocking_launches_let_a_host_poll(folder: Path) -> None:
    run = simulate(folder, "world", "poll", env={"CUDA_LAUNCH_BLOCKING": 1})
    assert run.stdout + run.stderr == "1\n2\n"
