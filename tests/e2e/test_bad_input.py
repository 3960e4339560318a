"""Bad input gets one message that names the cause and the remedy, and loses nothing."""

import shutil
from pathlib import Path

from harness import (LIBRARIES, ROOT, WARPMILL, assert_refused, cases, execute, program,
                     simulate)

# A command line, and what its message must hold.
COMMANDS = {
    "rnu": ["did you mean 'run'"],
    "run": ["no program", "PROGRAM"],
    "run ./absent": ["./absent", "No such file"],
    "run absent": ["PATH", "./absent"],
    "run ./old.json": ["not executable", "chmod"],
    "run ./": ["not a file"],
    "run --threads 0 true": ["--threads", "'0'", "from 1"],
    "run --threads 2x true": ["--threads", "'2x'"],
    "run --threads": ["--threads needs a value"],
    "run --threads 2 --mem-threads 2 true": ["--mem-threads 2", "fewer"],
    "run --treads 2 true": ["--treads", "did you mean '--threads'"],
    "run --quiet=1 true": ["takes no value"],
    "run --mode fast true": ["'fast'", "timing or functional"],
    "run --simd mmx true": ["mmx", "portable"],
    "run --gpu h1000 true": ["'h1000'", "did you mean 'h100'"],
    "run --gpu old.json true": ["old.json:1", "key = value"],
    "run --set l2.sise=1MiB true": ["'l2.sise'", "did you mean 'l2.size'"],
    "run --set l2.size true": ["KEY=VALUE"],
    "run --set l2.size=50MB true": ["l2.size", "MiB"],
    "run --set sm.count=0 true": ["sm.count = 0", "from 1 to"],
    "run --stats absent/out.json true": ["--stats", "absent/out.json", "No such file"],
    "run --dump-d2h . true": ["--dump-d2h", "folder"],
    "run --stats= true": ["--stats", "empty"],
    "config kees": ["did you mean 'keys'"],
    "config convert": ["gpgpusim.config"],
    "config show --set sm.scheduler=best": ["sm.scheduler = best", "gto"],
    "inspect": ["PROGRAM"],
    "inspect true": ["no CUDA"],
}


@cases(COMMANDS)
def test_command(folder: Path, command: str) -> None:
    (folder / "old.json").write_text("results")
    run = execute(folder, WARPMILL, *command.split(), status=1, env={"WARPMILL_STATS": "old.json"})
    assert_refused(run, *COMMANDS[command])
    assert [path.read_text() for path in folder.iterdir()] == ["results"]


@cases(["WARPMILL_THREADS=0", "WARPMILL_GPU=h1000", "WARPMILL_STATS=absent/out.json"])
def test_environment(folder: Path, assignment: str) -> None:
    name, value = assignment.split("=")
    run = execute(folder, program("lifecycle"), status=None,
                  env={"LD_LIBRARY_PATH": LIBRARIES, name: value})
    assert_refused(run, value)
    assert not run.stdout and not list(folder.iterdir())


def test_impossible_config_names_file_and_line(folder: Path) -> None:
    (folder / "mine.ini").write_text("extends = h100\n[shared]\nbanks = 24\n")
    run = simulate(folder, "lifecycle", gpu="mine.ini", status=None)
    assert_refused(run, "mine.ini:3", "shared.banks = 24", "power of two")
    assert [path.name for path in folder.iterdir()] == ["mine.ini"]


def test_no_ptx(folder: Path) -> None:
    execute(ROOT, "make", f"PROGRAMS={folder}", "NVCC_FLAGS=-gencode=arch=compute_90,code=sm_90",
            folder / "hello")
    assert_refused(simulate(folder, folder / "hello", status=None), "no PTX", "compute_")


def test_stripped_static_runtime(folder: Path) -> None:
    stripped = Path(shutil.copy(program("lifecycle-static"), folder))
    execute(folder, "strip", stripped)
    assert_refused(simulate(folder, stripped, status=None), "stripped", "-cudart shared")


def test_fully_static_program(folder: Path) -> None:
    (folder / "empty.c").write_text("int main(void) { return 0; }\n")
    execute(folder, "gcc", "-static", "empty.c", "-o", "empty")
    assert_refused(simulate(folder, folder / "empty", status=None), "without -static")


def test_unsupported_instruction(folder: Path) -> None:
    """The program ignores CUDA's error, but its run must not look like a success."""
    run = simulate(folder, "lifecycle", "unsupported", status=None)
    assert_refused(run, "cp.async.bulk", "prefetch_tile")
    assert run.stdout == "1 16 81 256\n" and len(run.kernels) == 2


def test_each_refused_kernel_is_named_once(folder: Path) -> None:
    run = simulate(folder, "refused_kernels", status=None)
    assert run.stderr.count("%pm0") == run.stderr.count("%pm1") == 1, run


@cases(["--stats", "--dump-d2h", "--lines", "--timeline", "--gpgpusim-log", "--checkpoint"])
def test_full_disk(folder: Path, flag: str) -> None:
    run = execute(folder, WARPMILL, "run", "--quiet", flag, "/dev/full", program("lifecycle"),
                  status=1)
    assert_refused(run, "/dev/full", "No space left")
