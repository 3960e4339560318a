"""The script that scores runs against the H100's measurements."""

import csv
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

from harness import ROOT, Result, execute

ACCURACY = ROOT / "perf" / "accuracy"


def write_run(folder: Path, name: str, cycle_ratio: float, first_grid: int | None = None,
              suite: str = "", spacing_cycles: int = 10 ** 9) -> None:
    """Statistics equal to the hardware's, but for their cycles and an untimed last launch."""
    with (ACCURACY / ("h100-other.csv" if suite else "h100-rodinia.csv")).open() as file:
        rows = [row for row in csv.DictReader(file)
                if row["workload"] == name and row.get("size") != "large"]
    kernels = [{"grid": [first_grid or int(row["grid_x"]), int(row["grid_y"]), int(row["grid_z"])],
                "block": [int(row[f"block_{axis}"]) for axis in "xyz"],
                "timed": row is not rows[-1],
                "start_cycle": int(row["launch"]) * spacing_cycles,
                "cycles": round((int(row["cycles"]) - 2600) * cycle_ratio),
                **{key: int(row[key])
                   for key in ("warp_instructions", "l1_load_sectors", "l1_load_hits")}}
               for row in rows]
    run = folder / f"{name}.{suite or 'small'}"
    run.mkdir()
    (run / "stats.json").write_text(json.dumps({"kernels": kernels}))


def score(folder: Path, *arguments: object, status: int = 0) -> Result:
    return execute(folder, sys.executable, ACCURACY / "score.py", folder, *arguments, status=status)


def test_scores_go_into_the_page(folder: Path) -> None:
    write_run(folder, "lud", 1.1)
    write_run(folder, "srad_v1", 0.8)
    page = folder / "page.md"
    page.write_text((ROOT / "docs" / "accuracy.md").read_text())
    score(folder, "--page", page)
    text = page.read_text()
    assert "| Cycles | 15.0% | 10.0% | 20.0% |" in text, text
    assert "| Warp instructions | 0.0% | 0.0% | 0.0% |" in text, text
    assert "| lud small | 45 of 46 |" in text and "| bfs small |" not in text, text
    assert "## Method" in text, text
    assert len(ElementTree.parse(folder / "page.svg").findall(".//{*}title")) == 2


def test_other_suites_have_tables_of_their_own(folder: Path) -> None:
    write_run(folder, "3mm", 1.1, suite="polybench")
    write_run(folder, "sort", 0.7, suite="shoc")
    page = folder / "page.md"
    original = (ROOT / "docs" / "accuracy.md").read_text()
    page.write_text(original)
    score(folder, "--page", page)
    rodinia, other = page.read_text().split("## Other suites")
    assert original.startswith(rodinia)
    assert "| Cycles | 20.0% | 10.0% | 30.0% |" in other, other
    assert "| 3mm polybench | 2 of 3 |" in other and "| gemm polybench |" not in other, other


def test_other_inputs_are_refused(folder: Path) -> None:
    assert "no finished run" in score(folder, status=1).stderr
    write_run(folder, "lud", 1, first_grid=7)
    assert "launch 0 has another shape" in score(folder, status=1).stderr


def test_overlapping_launches_are_refused(folder: Path) -> None:
    write_run(folder, "huffman", 1, spacing_cycles=100)
    assert "launch 1 overlaps the one before" in score(folder, status=1).stderr
