"""`warpmill suite` on this host."""

import json
import os
import signal
from pathlib import Path

from harness import (PROGRAMS, ROOT, WARPMILL, Skip, assert_refused, cases, execute, program,
                     simulate)
from studies import (HOLD, held_processes, is_alive, process_status, read_csv, read_study,
                     simulated, statuses, suite, suite_in_background, take_started, wait_until,
                     write_suite)


def test_a_sweep_gives_the_figures_of_single_runs(folder: Path) -> None:
    write_suite(folder, "[add]\narguments = 5000\n")
    (folder / "mine.ini").write_text("extends = qv100\n[sm]\ncount = 4\n")
    suite(folder, "--gpu=h100", "--gpu=mine.ini", "--sweep=l1.mshrs=4,64",
          "--sweep", "noc.latency=100, 150", "--set=l2.warm_on_copy=0", "--lines")
    out = folder / "results"
    study, rows = read_study(out), read_csv(out / "results.csv")
    assert [(row["gpu"], row["l1.mshrs"], row["noc.latency"]) for row in rows] == [
        (gpu, mshrs, latency) for gpu in ("h100", "mine") for mshrs in ("4", "64")
        for latency in ("100", "150")]
    assert len({row["cycles"] for row in rows}) == 8
    for index, gpu in (1, "h100"), (6, "mine.ini"):
        run, kernel = study["runs"][index], read_csv(out / "kernels.csv")[index]
        alone = simulate(folder, "vector_add", 5000, gpu=gpu,
                         keys=study["configs"][index]["sweep"] | {"l2.warm_on_copy": 0})
        stats = json.loads((out / run["folder"] / "stats.json").read_text())
        assert stats | {"host": 0} == alone.stats | {"host": 0} and run["totals"] == alone.totals
        assert int(rows[index]["cycles"]) == int(kernel["cycles"]) == alone.totals["cycles"]
        assert abs(float(kernel["ipc"]) / alone.totals["ipc"] - 1) < 1e-6
        assert kernel["kernel"].startswith("add(") and (out / run["folder"] / "lines.json").exists()


def test_every_kind_of_ending_is_told_apart_and_none_stops_the_study(folder: Path) -> None:
    (folder / "near.txt").write_text("x=1.00001, 2e3\n")
    (folder / "hold").touch()
    (folder / "launches").symlink_to(program("launches"))
    (folder / "say").write_text('#!/bin/sh\ncat; echo "$WORD"; "$1" 100 >/dev/null\n')
    (folder / "say").chmod(0o755)
    say = "program = say\narguments = {bin}/add\nenv = 'WORD=x=1, 2000'\n"
    near = say + "compare = stdout {data}/near.txt\n"
    workloads = {
        "expected": ("ok", say + "stdin = in\nwrite = in one two\nexpect = ^two$\nreject = three"),
        "close": ("ok", near + "tolerance = 1e-4"),
        "far": ("wrong", near + "tolerance = 1e-6"),
        "inexact": ("wrong", near),
        "unexpected": ("wrong", say + "expect = ^2000"),
        "rejected": ("wrong", say + "reject = 2000$"),
        "hashed": ("wrong", "program = add\narguments = 10\nd2h-hash = 0123456789abcdef"),
        "launch_limit": ("limited", "program = launches\nmax-launches = 3\nexpect = never"),
        "cycle_limit": ("limited", "program = add\narguments = 1000\nmax-cycles = 100"),
        "own_124": ("failed", "arguments = a './add 10; exit 124'\nmax-launches = 3"),
        "own_status": ("ok", "arguments = a './add 10; exit 3'\nstatus = 3"),
        "crash": ("failed", "arguments = a 'ulimit -c 0; kill -SEGV $$'"),
        "no_gpu": ("failed", "arguments = a exit"),
        "two_processes": ("failed", "arguments = a './add 10'"),
        "no_input": ("failed", "arguments = {data}/absent"),
        "no_program": ("failed", "program = absent"),
        "fallback": ("ok", "program = absent add\narguments = {data}/no\notherwise\narguments = 9"),
        "slow": ("timeout", f"arguments = a {HOLD}\ntime-limit = 3s"),
    }
    write_suite(folder, "program = script\n"
                + "".join(f"[{name}]\n{text}\n" for name, (_, text) in workloads.items()))
    result = suite(folder, status=1)
    assert statuses(folder / "results") == {name: kind for name, (kind, _) in workloads.items()}
    assert not any(map(is_alive, held_processes(folder)))
    for phrase in ("far on h100: wrong: stdout: word 2", "SIGSEGV", "exit status 124", "absent"):
        assert phrase in result.stderr, result
    runs = {run["workload"]: run for run in read_study(folder / "results")["runs"]}
    assert runs["launch_limit"]["totals"]["launches"] == 3 and not runs["launch_limit"]["checked"]
    assert runs["close"]["checked"] and runs["far"]["totals"] is None

    (folder / "hold").unlink()
    assert "0 of 18 runs to do" in suite(folder, status=1).stderr
    assert "1 of 18 runs to do" in suite(folder, "--time-limit=1h", status=1).stderr
    assert "9 of 18 runs to do" in suite(folder, "--retry", status=1).stderr


def test_a_usual_hash_confirms_a_result_but_fails_none(folder: Path) -> None:
    simulate(folder, "vector_add", 10, flags=["--dump-d2h=d2h"])
    fnv = 0xcbf29ce484222325
    for byte in (folder / "d2h").read_bytes():
        fnv = (fnv ^ byte) * 0x100000001b3 % 2**64
    write_suite(folder, f"program = add\nusual-d2h-hash = {fnv:016x}\n"
                "[usual]\narguments = 10\n[other]\narguments = 11\n")
    assert "other on h100: ok: not the usual result" in suite(folder).stderr
    runs = read_study(folder / "results")["runs"]
    assert [(run["checked"], bool(run["reason"])) for run in runs] == [(True, False), (False, True)]


def test_a_fault_that_the_program_ignores_is_a_failure(folder: Path) -> None:
    (folder / "faults").symlink_to(program("faults"))
    write_suite(folder, "[script]\narguments = a './faults trap; exit 0'\n")
    assert " faulted" in suite(folder, status=1).stderr


@cases(["SIGINT", "SIGKILL"])
def test_an_interrupted_study_resumes_to_the_same_results(folder: Path, name: str) -> None:
    write_suite(folder, "program = script\n[first]\narguments = first\ntakes = 3h\n"
                f"[second]\narguments = second {HOLD}\ntakes = 2h\n"
                "[third]\narguments = third\ntakes = 1h\n")
    (folder / "hold").touch()
    with suite_in_background(folder, "--jobs=1") as study:
        held = held_processes(folder)
        assert_refused(suite(folder, status=1), "another `warpmill suite`")
        os.killpg(study.pid, signal.Signals[name])
        assert study.wait() == -signal.Signals[name]
    wait_until(lambda: not any(map(is_alive, held)), "the run's processes have ended")
    assert take_started(folder) == ["first", "second"]
    assert statuses(folder / "results")["second"] == "unfinished"
    (folder / "hold").unlink()
    suite(folder)
    assert sorted(take_started(folder)) == ["second", "third"]
    suite(folder, "--out=whole")
    assert simulated(folder / "results") == simulated(folder / "whole")


def test_a_run_dies_with_the_process_that_watches_it(folder: Path) -> None:
    write_suite(folder, f"[script]\narguments = a {HOLD.replace('setsid ', '')}\n")
    (folder / "hold").touch()
    with suite_in_background(folder) as study:
        held = held_processes(folder)
        os.kill(int(process_status(held[0])[3]), signal.SIGKILL)
        assert study.wait() == 1
    wait_until(lambda: not any(map(is_alive, held)), "the run's processes have ended")
    (folder / "hold").unlink()
    suite(folder)


def test_only_what_changed_is_redone_and_nothing_is_deleted(folder: Path) -> None:
    text = ("program = script\n[a]\narguments = a : {data}/a.txt\n"
            "[b]\narguments = b\ninputs = {data}/b\n")
    write_suite(folder, text)
    (folder / "a.txt").write_text("1")
    (folder / "b").mkdir()

    def redone(*options: str) -> list[str]:
        suite(folder, *options)
        return sorted(take_started(folder))

    assert redone() == ["a", "b"]
    (folder / "results/runs/h100/a/notes").write_text("mine")
    (folder / "a.txt").write_text("1")
    write_suite(folder, "# A comment.\ntime-limit = 1h\n" + text)
    assert redone("--threads=2") == []
    (folder / "a.txt").write_text("2")
    assert "a on h100: to run\nb on h100: ok\n" == suite(folder, "--dry-run").stdout
    assert redone() == ["a"]
    assert (folder / "results/replaced/h100/a/1/notes").read_text() == "mine"
    (folder / "b" / "new").touch()
    assert redone() == ["b"]
    (folder / "results/runs/h100/b/stats.json").unlink()
    assert redone() == ["b"]
    assert redone("--gpu=h100", "--gpu=a100", "--only=B") == ["b"]
    assert redone() == []
    with (folder / "script").open("a") as script:
        script.write("\n")
    assert redone() == ["a", "b"]
    assert redone("--set=sm.count=64", "--only=a") == ["a"]
    assert redone("--mode=functional", "--only=b") == ["b"]


def test_runs_at_one_time_have_different_cores(folder: Path) -> None:
    execute(folder, WARPMILL, "run", "--stats=all.json", program("vector_add"), 1)
    if json.loads((folder / "all.json").read_text())["host"]["threads"] < 2:
        raise Skip("it needs two cores")
    meet = ("'grep Cpus_allowed: /proc/self/status >$1.cpus; "
            "until [ -s a.cpus -a -s b.cpus ]; do sleep 0.05; done'")
    write_suite(folder, f"program = script\ntime-limit = 1m\n[a]\narguments = a {meet}\n"
                f"[b]\narguments = b {meet}\n")
    suite(folder)
    a, b = (int((folder / f"{name}.cpus").read_text().split()[1].replace(",", ""), 16)
            for name in "ab")
    assert a and b and not a & b
    suite(folder, "--only=a", "--out=alone")
    assert read_study(folder / "alone")["runs"][0]["threads"] >= 2


def test_earlier_times_put_the_longest_first(folder: Path) -> None:
    write_suite(folder, "program = script\n[quick]\narguments = quick\n[slow]\narguments = slow\n")
    suite(folder, "--jobs=1")
    assert take_started(folder) == ["quick", "slow"]
    study = read_study(folder / "results")
    study["runs"][1]["wall_seconds"] = 1000
    (folder / "results/study.json").write_text(json.dumps(study))
    suite(folder, "--jobs=1", "--gpu=a100")
    assert take_started(folder) == ["slow", "quick"]


def test_names_and_arguments_stay_text(folder: Path) -> None:
    name = '=cmd|"x" $(touch gotcha)/../é'
    write_suite(folder, f"[{name}]\nprogram = script\n"
                """arguments = a 'printf "%s|" "$3" "$4" "$5"' '$(touch gotcha) *' "it's" ''\n""")
    out = folder / "a b'$c%"
    suite(folder, "--out", out, '--sweep=gpu.name=@x,"a,b"')
    rows = read_csv(out / "results.csv")
    assert [(row["workload"], row["gpu.name"]) for row in rows] == [
        ("'" + name, "'@x"), ("'" + name, "a,b")]
    run = read_study(out)["runs"][0]
    assert run["workload"] == name and len(Path(run["folder"]).parts) == 3
    assert (out / run["folder"] / "stdout.txt").read_text().startswith("$(touch gotcha) *|it's||")
    assert not list(folder.rglob("gotcha"))


def test_a_suite_reads_the_same_however_it_was_saved(folder: Path) -> None:
    write_suite(folder, "time-limit = 1h\n[add]\narguments = 100\nexpect = 'correct'\n")
    suite(folder)
    (folder / "test.suite").write_bytes(
        b'\xef\xbb\xbf\r\nTime_Limit=1H\r\n\r\n; note\r\n [ add ] # note\r\n'
        b'\tARGUMENTS\t= "100"  # note\r\n \r\nexpect = correct')
    assert suite(folder, "--dry-run").stdout == "add on h100: ok\n"


def test_a_wrong_suite_names_its_line(folder: Path) -> None:
    for line, phrase in {
        "argumnets = 1": "did you mean 'arguments'", "arguments 1": "key = value",
        "[add]": "already a workload", "[b": "[name]", "arguments = 'a": "not closed",
        "arguments = 1 > out": "no shell", "expect = a b": "quote", "expect = (": "regular",
        "time-limit = soon": "not a time", "depth = 2": "line 2", "format = 2": "format 1",
        "write = ../x": "plain file name", "env = WARPMILL_GPU=a100": "its options",
        "compare = x": "OUTPUT REFERENCE", "max-cycles = -1": "max-cycles",
    }.items():
        write_suite(folder, f"[add]\ndepth = 1\n\n{line}\n")
        assert_refused(suite(folder, status=1), "test.suite:4", phrase)
    assert not (folder / "results").exists()


def test_wrong_options_are_refused_before_anything_is_written(folder: Path) -> None:
    write_suite(folder, "[add]\n")
    before = sorted(folder.iterdir())
    for options, phrase in {
        "--sweep=l2.sise=1": "l2.size", "--sweep=l2.size": "KEY=VALUE", "--gpu=h1000": "h100",
        "--sweep=l2.size=25MiB,big": "big", "--sweep=sm.count=2,2": "twice", "--only=ad": "'add'",
        "--sweep=sm.count=2 --sweep=sm.count=4": "twice", "--gpu=h100 --gpu=H100": "twice",
        "--bin=nowhere": "no program add", "--out=.": "other files", "--jobs=0": "--jobs",
        "--time-limit=0": "not a time", "--sbatch=-x": "--slurm", "--out=": "empty",
        "extra": "one suite",
    }.items():
        assert_refused(suite(folder, *options.split(), status=1), phrase)
    assert sorted(folder.iterdir()) == before


def test_the_built_in_suites(folder: Path) -> None:
    def listed(name: str) -> set[str]:
        lines = execute(folder, WARPMILL, "suite", name, "--dry-run").stdout.splitlines()
        return {line.split()[0] for line in lines}

    assert listed("perf") == {path.stem for path in (ROOT / "perf/workloads").glob("*.cu")}
    assert len(listed("rodinia")) == 27 and len(listed("rodinia-large")) == 25
    program("narrow")
    execute(folder, WARPMILL, "suite", "perf", "--bin", PROGRAMS, "--only=narrow",
            "--mode=functional")
    [run] = read_study(folder / "results")["runs"]
    assert run["status"] == "ok" and run["checked"]
