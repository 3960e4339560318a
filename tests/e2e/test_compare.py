"""`warpmill compare`. nsight/ holds what ncu 2025.3 printed for matrix_multiply on an H100."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any, Callable

from harness import ROOT, WARPMILL, Result, assert_refused, cases, execute, simulate

SAMPLES = ROOT / "tests" / "e2e" / "nsight"
NAIVE, TILED = "_Z14multiply_naivePKfS0_Pfi", "_Z14multiply_tiledPKfS0_Pfi"


def launch(name: str, cycles: int, **more: object) -> dict[str, object]:
    return {"name": name, "grid": [16, 16, 1], "block": [16, 16, 1], "timed": True,
            "cycles": cycles, "warp_instructions": 1000, "l1_load_sectors": 100, "l1_load_hits": 50,
            "dram_write_bytes": 1} | more


def write_stats(path: Path, *launches: dict[str, object], schema: int = 1) -> None:
    path.write_text(json.dumps({"schema": schema, "mode": "timing", "gpu": {}, "kernels": launches},
                               indent=1))


def compare(folder: Path, reference: object, *flags: object, status: int = 0) -> Result:
    if not (folder / "ours.json").exists():
        write_stats(folder / "ours.json", launch(NAIVE, 20000), launch(TILED, 10000))
    return execute(folder, WARPMILL, "compare", "ours.json", reference, *flags, status=status)


def figures(folder: Path, reference: object, *flags: object) -> Any:
    return json.loads(compare(folder, reference, "--json", *flags).stdout)


@cases([("details", 25939, 0), ("raw", 25770, 0), ("scaled", 22703, 4100), ("mangled", 22703, 4096),
        ("sections", 22101, None)])
def test_each_layout_is_read(folder: Path, sample: tuple[str, int, int | None]) -> None:
    name, cycles, written = sample
    naive, tiled = figures(folder, SAMPLES / f"{name}.csv")["kernels"]
    assert (naive["name"], tiled["name"]) == (NAIVE, TILED)
    assert naive["counters"]["cycles"]["reference"] == cycles - 2600
    assert abs(naive["counters"]["cycles"]["error"] - (20000 / (cycles - 2600) - 1)) < 1e-9
    assert naive["counters"].get("dram_write_bytes", {}).get("reference") == written
    # A metric appears only if both sides have all that it is made of.
    assert ("l1_hit_rate" in naive["counters"]) == (name != "sections")
    assert "l2_hit_rate" not in naive["counters"]


def resave(text: str, change: Callable[[str], str], separator: str = ",") -> str:
    out = io.StringIO()
    rows = ([change(cell) if re.fullmatch(r"[\d.,]+", cell) else cell for cell in row]
            for row in csv.reader(text.splitlines()))
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


SAVED: dict[str, Callable[[str], str]] = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    "german": lambda text: resave(text, lambda n: n.translate(str.maketrans(".,", ",.")), ";"),
    "french": lambda text: resave(text, lambda n: n.replace(",", "\u202f").replace(".", ","), "\t"),
    "plain": lambda text: resave(text, lambda n: n.replace(",", "")),
    "chatty": lambda text: 'an "open quote, 1, 2\n' + text + "3 tests passed\n42\n",
}


@cases(["details", "raw", "scaled"])
def test_a_resaved_file_reads_the_same(folder: Path, name: str) -> None:
    expected = figures(folder, SAMPLES / f"{name}.csv")
    for way, save in SAVED.items():
        (folder / "saved.csv").write_text(save((SAMPLES / f"{name}.csv").read_text()))
        assert figures(folder, "saved.csv") == expected, way


def test_launches_pair_by_function_and_order(folder: Path) -> None:
    scaled = "_ZN12_GLOBAL__N_15scaleILi3EfEEvPT0_"
    write_stats(folder / "ours.json", launch(scaled, 1), launch("other", 2), launch(scaled, 900),
                launch(scaled, 5, timed=False), launch(scaled, 2400), launch(scaled, 3))
    (folder / "ncu.csv").write_text("ID,Kernel Name,gpc__cycles_elapsed.max\n,,cycle\n" + "".join(
        f'{index},"void <unnamed>::scale<(int)3, float>(T2 *)",{cycles}\n'
        for index, cycles in [(2, 2100), (0, 1100), (1, 777)]))
    totals = figures(folder, "ncu.csv", "--skip=1", "--profiler-cycles=100")["totals"]
    assert totals["launches"] == 2
    assert totals["counters"]["cycles"] == {"ours": 3300, "reference": 3000, "error": 0.1,
                                            "launch_error": 0.15}


def test_a_skip_that_can_be_read_in_two_ways_is_pointed_out(folder: Path) -> None:
    (folder / "ncu.csv").write_text(
        "ID,Kernel Name,smsp__inst_executed.sum\n,,inst\n0,k,1\n1,k,1\n")
    for order, doubt in [("k k k k", False), ("k k k other k", False), ("set_up k k k k", True),
                         ("set_up k k k other k", False), ("k set_up k k k other", True)]:
        write_stats(folder / "ours.json", *(launch(name, 1) for name in order.split()))
        assert ("give --skip 1" in compare(folder, "ncu.csv", "--skip=2").stderr) == doubt, order
    write_stats(folder / "ours.json", launch("set_up", 1), launch("k", 1))
    assert "give --skip 0" in compare(folder, "ncu.csv", "--skip=1", status=1).stderr


def test_two_runs_are_compared(folder: Path) -> None:
    slow = simulate(folder, "vector_add", 1000, keys={"l1.latency": 500})
    (folder / "stats.json").rename(folder / "ours.json")
    usual = simulate(folder, "vector_add", 1000)
    counters = figures(folder, "stats.json", "--counters=all")["totals"]["counters"]
    for name, value in usual.totals.items():
        if isinstance(value, (int, float)) and name in usual.kernels[0]:
            assert abs(counters[name]["reference"] - value) <= 1e-5 * value, name
    error = 100 * (slow.totals["cycles"] / usual.totals["cycles"] - 1)
    table = compare(folder, "stats.json", "--counters=cycles").stdout
    assert error > 1 and table.split()[-4:] == ["cycles", f"{slow.totals['cycles']:,}",
                                                f"{usual.totals['cycles']:,}", f"{error:+.1f}%"]


def test_a_cut_file_gives_its_whole_launches(folder: Path) -> None:
    write_stats(folder / "cut.json", launch(NAIVE, 7), launch(TILED, 123456))
    (folder / "cut.json").write_text((folder / "cut.json").read_text().split("456")[0])
    assert "did not end" in compare(folder, "cut.json").stderr
    assert figures(folder, "cut.json")["totals"]["counters"]["cycles"]["reference"] == 7


def test_another_grid_is_pointed_out(folder: Path) -> None:
    write_stats(folder / "ours.json", launch(NAIVE, 1, grid=[8, 8, 1]))
    notices = compare(folder, SAMPLES / "raw.csv").stderr
    assert "8 x 8 x 1 against 16 x 16 x 1" in notices and "left out 1 launches" in notices


def test_bad_input_is_refused(folder: Path) -> None:
    heading = "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,multiply_naive,"
    for text, phrase in [
            ("==ERROR== ERR_NVGPUCTRPERM\n", "ncu --csv"),
            (heading + "Duration,ns,5\n", "--metrics"),
            (heading + "dram__bytes_read.sum,Kbyte,4.096\n", ":2: '4.096' could have"),
            (heading + "dram__bytes_read.sum,KiB,4\n", "unknown unit 'KiB'"),
            (heading + "dram__bytes_read.sum,byte,-4\n", "not a count"),
            (heading + 'dram__bytes_read.sum,byte,"2,81', "cut short"),
            (heading + 'dram__bytes_read.sum,byte,"8,192"\n0,multiply_naive,Duration,us,"25,77"\n',
             "'8,192', which is not a count"),
            (heading + 'Elapsed Cycles,cycle,9000\n"1","multip', ":3: this row has 1 cells"),
            (heading + "Elapsed Cycles,cycle,2000\n", "--profiler-cycles"),
            (heading.replace("naive", "x") + "Elapsed Cycles,cycle,9000\n", "no launch in common"),
            ("ID,Kernel Name,dram__bytes_read.sum\n0,multiply_naive,4\n", "row of units"),
            ('{"schema": 2, "kernels": 0}', "schema 2"),
            ('{"schema": 1, "kernels": [{"name": "k"}]}', "not a run's statistics"),
            ('{"schema": 1, "kernels": [{"name": "k", "cycles": "x"}], "gpu": {}}', "damaged")]:
        (folder / "bad").write_text(text)
        assert_refused(compare(folder, "bad", status=1), phrase)
    (folder / "bad").write_text((SAMPLES / "raw.csv").read_text(), encoding="utf-16")
    assert_refused(compare(folder, "bad", status=1), "UTF-16")
    assert_refused(compare(folder, "bad", "--counters=cycels", status=1), "'cycles'")
