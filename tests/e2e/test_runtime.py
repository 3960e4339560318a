"""The runtime library beyond single calls: how it gets into a process, and when work runs."""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import (LIBRARIES, MODES, PROGRAMS, ROOT, assert_refused, assert_same, cases, execute,
                     program, simulate)

# What an H100 returns.
FAULTS = {"assert": 710, "trap": 719, "misaligned": 716, "illegal": 700, "stack": 700}


def nvcc() -> str:
    query = "--eval=print-nvcc: ; @echo $(NVCC)"
    return execute(ROOT, "make", "-s", query, "print-nvcc").stdout.strip()


@cases(FAULTS, MODES)
def test_fault_sticks_until_reset(folder: Path, kind: str, mode: str) -> None:
    run = simulate(folder, "faults", kind, mode=mode)
    code = FAULTS[kind]
    assert [int(line.split()[-1]) for line in run.stdout.splitlines()] == [
        code, code, 0, code, code, 0, 0, 0, 0], run
    assert run.stderr.count("warpmill: ") == 1 and "go_wrong" in run.stderr, run
    assert ("thread: [0,0,0] Assertion `kind != 'a'` failed." in run.stderr) == (kind == "assert")
    assert [launch["warp_instructions"] > 0 for launch in run.kernels[1:]] == [False, True]


@cases(["", "-static"], [
    ("destructor", "kernel 1\nkernel 2\n"),
    ("callback", "status = 800\n"),
    ("fork", "WEXITSTATUS(ending) = 3\n"),
    ("many", "kernel 1\nqueued\n"),
    ("query", "*flag = 1\n")])
def test_habit(folder: Path, linkage: str, habit: tuple[str, str]) -> None:
    run = simulate(folder, "host_habits" + linkage, habit[0])
    assert_same(run.stdout + run.stderr, habit[1])


def test_unsupported_function_is_named_once(folder: Path) -> None:
    run = simulate(folder, "host_habits", "unsupported")
    assert run.stdout.count("= 801") == 3, run
    assert_same(run.stderr, "warpmill: cudaIpcGetMemHandle is not supported\n")


def test_overlap_and_priority(folder: Path) -> None:
    run = simulate(folder, "host_habits", "overlap", keys={"sm.count": 1})
    starts = [launch["start_cycle"] for launch in run.kernels]
    ends = [launch["start_cycle"] + launch["cycles"] for launch in run.kernels]
    assert starts[1] < ends[0] and starts[2] >= max(ends[:2]), (starts, ends)
    assert ends[4] < ends[3], ends


def test_copies_take_time_and_are_dumped_in_call_order(folder: Path) -> None:
    run = simulate(folder, "host_habits", "copies", flags=["--dump-d2h", "bytes"],
                   keys={"host.link_gbps": 25, "host.to_device_latency": 1980 * 5,
                         "launch.event_latency": 1980 * 2})
    assert_same(run.stdout, "2.007\n")
    assert (folder / "bytes").read_bytes() == b"firstsecond"


def test_static_runtime_in_an_opened_library(folder: Path) -> None:
    program("host_habits")
    library = folder / "habits.so"
    execute(folder, nvcc(), "-arch=sm_90", "-shared", PROGRAMS / "obj/host_habits.o", "-o", library)
    script = f"import ctypes; ctypes.CDLL({str(library)!r}).habit(b'destructor')"
    run = simulate(folder, Path(sys.executable), "-c", script)
    assert_same(run.stdout, "kernel 1\nkernel 2\n", run)
    execute(folder, "strip", library)
    run = simulate(folder, Path(sys.executable), "-c", script, status=None)
    assert_refused(run, "habits.so", "stripped")


def test_static_runtime_needs_preloading(folder: Path) -> None:
    run = execute(folder, program("host_habits-static"), "many", status=None,
                  env={"LD_LIBRARY_PATH": LIBRARIES})
    assert_refused(run, "LD_PRELOAD")


def exports(library: Path) -> set[str]:
    lines = execute(ROOT, "nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[2].split("@")[0] for line in lines if line.split()[1] != "A"}


def test_exports_the_api_and_nothing_else(folder: Path) -> None:
    ours = exports(LIBRARIES / "libcudart.so")
    assert {name for name in ours if not re.match("f?exec[lv]|(__)?cu", name)} <= {"__gmon_start__"}
    toolkit = Path(os.path.realpath(shutil.which(nvcc()) or "")).parents[1]
    theirs = [*toolkit.glob("**/libcudart.so"), *toolkit.glob("**/stubs/libcuda.so")]
    assert theirs
    for library in theirs:
        assert not exports(library) - ours


SIGNATURE_CHECK = """
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <type_traits>
#include "runtime/driver/abi.h"

// Ours may leave off parameters at the end that it has no use for.
template <class... Ours, class Result, class... Theirs>
constexpr bool alike(Result (*)(Theirs...)) {
    const size_t ours[] = {sizeof(Ours)..., 0}, theirs[] = {sizeof(Theirs)..., 0};
    const bool our_structs[] = {std::is_class_v<Ours>..., false};
    const bool their_structs[] = {std::is_class_v<Theirs>..., false};
    for (size_t index = 0; ours[index]; index++)
        if (ours[index] != theirs[index] || our_structs[index] != their_structs[index])
            return false;
    return true;
}
"""


def table(name: str, *macros: str) -> list[list[str]]:
    """The rows of one of the runtime's tables, as the macros rewrite them, split at commas."""
    text = execute(ROOT, "cc", "-E", "-P", "-Isrc", "-xc", *(f"-D{macro}" for macro in macros),
                   f"src/runtime/{name}").stdout
    return [[cell.strip() for cell in line.split(",") if cell.strip()]
            for line in text.splitlines() if line.strip()]


def test_declarations_match_the_headers(folder: Path) -> None:
    source = folder / "check.cpp"
    source.write_text(SIGNATURE_CHECK)
    compiler = [nvcc(), "-std=c++17", "-w", f"-I{ROOT}/src", source]
    declared = set(re.findall(r"\w+", execute(folder, *compiler, "-E").stdout))
    major = re.findall(r"release (\d+)", execute(folder, nvcc(), "--version").stdout)[0]
    macros = ("API(name,versions,twin,need,function,...)=name,versions,__VA_ARGS__",
              "DIRECT(name,versions,result,function,...)=name,versions,__VA_ARGS__",
              "UNSUPPORTED(...)=")
    checks = []
    rows = table("cudart/api.def", *macros) + table("driver/api.def", *macros)
    for name, versions, *types in rows:
        if name in declared and (not versions.startswith("V") or major in versions):
            ours = ", ".join("void *" if "*" in text else text for text in types)
            checks.append(f"#ifndef {name}\nstatic_assert(alike<{ours}>({name}));\n#endif")
    for code, *names in table("status.def", "STATUS(N,code,first,second,...)=code,first,second"):
        checks += [f"static_assert({name[1:-1]} == {code});"
                   for name in names if name[1:-1] in declared]
    assert len(checks) > 500
    source.write_text(SIGNATURE_CHECK + "\n".join(checks) + "\n")
    execute(folder, *compiler, "-c")
