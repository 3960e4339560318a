"""`warpmill report`, opened in headless Chromium."""

import html
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import WARPMILL, Skip, assert_refused, execute, program, simulate

HOSTILE = "</script><img src=x onerror=alert(1)><b>&amp;\"'<!--"
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def browse(folder: Path, page: str) -> Any:
    """What report_probe.js found in each view, once all are known to be sound."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        raise Skip("chromium is not installed")
    probe = (Path(__file__).parent / "report_probe.js").read_text()
    text = (folder / page).read_text().replace("<main>", f"<script>{{{probe}}}</script><main>", 1)
    (folder / "probed.html").write_text(text)
    dom = execute(folder, chromium, *CHROMIUM_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0),
                  f"--user-data-dir={folder / 'profile'}", "--window-size=1200,900", "--dump-dom",
                  (folder / "probed.html").as_uri()).stdout
    account = json.loads(html.unescape(dom.split('<body id="account">')[1].split("</body>")[0]))
    assert not account["problems"] and not account["markup"], account["problems"]
    for name, view in account["views"].items():
        for shown in view["text"], *view["figures"].values():
            assert not re.search("NaN|undefined|Infinity|\\[object", shown), name
    return account["views"]


def words_in(svg: str) -> list[str]:
    return [text.text or "" for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_run_shows_its_statistics(folder: Path) -> None:
    run = simulate(folder, "matrix_multiply", 64, flags=["--lines", folder / "stats.lines.json"])
    execute(folder, WARPMILL, "report", "stats.json")
    views = browse(folder, "stats.html")
    headings, *rows = views[""]["tables"]["Kernels"]
    shown = {row[0]: dict(zip(headings, row)) for row in rows}
    for name, counters in zip(["multiply_naive", "multiply_tiled", "All"],
                              [*run.kernels, run.totals]):
        assert shown[name]["Cycles"] == f"{counters['cycles']:,}"
        assert abs(float(shown[name]["L1 hits"][:-1]) - 100 * counters["l1_hit_rate"]) < 0.06
        assert abs(float(shown[name]["Power"][:-2]) - counters["mean_power_watts"]) < 0.6
    assert views["sorted"]["tables"]["Kernels"][1][0] == "multiply_tiled"

    figures = {name: words_in(svg) for name, svg in views[""]["figures"].items()}
    assert list(figures) == ["stalls.svg", "roofline.svg", "activity.svg", "sm-heat-map.svg",
                             "energy.svg", "ptx-lines.svg"]
    assert "DRAM, peak 3.35 TB/s" in figures["roofline.svg"]
    assert "Power (W)" in figures["activity.svg"]
    kernels = json.loads((folder / "stats.lines.json").read_text())["kernels"]
    [lines] = [kernel["ptx_lines"] for kernel in kernels if "tiled" in kernel["name"]]
    hottest = max(lines, key=lambda line: int(line["cycles"]))
    assert any(line["ptx"].startswith("bar.sync") and line["issues"] for line in lines)
    hot_words = words_in(views["/multiply_tiled: PTX"]["figures"]["ptx-lines.svg"])
    assert hot_words[hot_words.index(f"PTX {hottest['ptx_line']}") + 1] == \
        " ".join(hottest["ptx"].split())


def test_many_launches_of_a_killed_run_with_hostile_names(folder: Path) -> None:
    simulate(folder, "launches", 15000)
    text = (folder / "stats.json").read_text()
    text = re.sub(r'"name": "_Z\w+"', lambda _: '"name": ' + json.dumps(HOSTILE + "\x01"), text, 7)
    in_last_launch = text.rindex('"stall_memory"', 0, text.index('"activity"'))
    (folder / "cut<b>.json.partial").write_text(text[:in_last_launch])
    assert_refused(execute(folder, WARPMILL, "report", "cut<b>.json", status=1), ".partial holds")
    execute(folder, WARPMILL, "report", "cut<b>.json.partial")
    assert (folder / "cut<b>.html").stat().st_size < 400_000
    view = browse(folder, "cut<b>.html")[""]
    assert [row[:2] for row in view["tables"]["Kernels"][1:]] == [
        ["advance", "14,992"], [HOSTILE + "\x01", "7"], ["All", "14,999"]]
    assert "did not end" in view["text"] and len(view["figures"]["launches.svg"]) < 100_000
    assert any(words.startswith("</script>") for words in words_in(view["figures"]["stalls.svg"]))


def test_source_lines_show_their_text(folder: Path) -> None:
    simulate(folder, "vector_add", 1000, flags=["--lines", folder / "profile.json"])
    (folder / "app.cu").write_bytes(b"first\n\tif (a <b> c)\r\nx++; // caf\xe9\n" +
                                    ("y++; //" + "é" * 200).encode())
    profile = json.loads((folder / "profile.json").read_text())
    kernel = profile["kernels"][0]
    kernel["source_lines"] = [kernel["ptx_lines"][0] | {"file": str(folder / "app.cu"), "line": at}
                              for at in (2, 3, 4)]
    (folder / "profile.json").write_text(json.dumps(profile))
    execute(folder, WARPMILL, "report", "stats.json", "--lines=profile.json", "--out=page.html")
    shown = words_in(browse(folder, "page.html")[""]["figures"]["source-lines.svg"])
    assert shown[shown.index("app.cu:2") + 1] == "if (a <b> c)"
    assert shown[shown.index("app.cu:3") + 1] == "x++; // caf?"
    assert shown[shown.index("app.cu:4") + 1].startswith("y++; //éé")


def test_a_study_shows_speed_ups_failures_and_each_run(folder: Path) -> None:
    add = program("vector_add")
    (folder / "mine.ini").write_text(
        f"format = 1\nbin = {add.parent}\n" + "".join(
            f"[{name}]\nprogram = vector_add\narguments = {size}\n"
            for name, size in [("small", 1000), ("large", 50000), ("wrong", 1)])
        + "expect = '<b>never'\n")
    execute(folder, WARPMILL, "suite", "mine.ini", "--sweep=l1.latency=32,400,900", "--threads=1",
            "--out=study", status=1)
    study = json.loads((folder / "study" / "study.json").read_text())
    cycles = {(run["workload"], int(run["config"].split("=")[1])): run["totals"]["cycles"]
              for run in study["runs"] if run["totals"]}
    execute(folder, WARPMILL, "report", "study", "--baseline", study["configs"][1]["name"])
    views = browse(folder, "study/report.html")

    for view, baseline, other in ("", 400, 32), ("/l1.latency = 32/l1.latency = 900", 32, 900):
        small, large = (cycles[name, baseline] / cycles[name, other] for name in ("small", "large"))
        assert [row[:2] for row in views[view]["tables"]["What changed"][1:]] == [
            ["small", f"{small:.2f}×"], ["large", f"{large:.2f}×"]]
        assert f"l1.latency = {other}: {(small * large) ** 0.5:.2f}×" in views[view]["text"]
        assert f"{(small * large) ** 0.5:.2f}" in words_in(views[view]["figures"]["speed-up.svg"])
        sign = "+" if other > baseline else "−"
        assert views[view]["tables"]["What changed"][2][2].startswith(f"memory {sign}")
    failed = views[""]["tables"]["Runs with no result"][1:]
    assert [row[2] for row in failed] == ["wrong"] * 3 and "<b>never" in failed[0][3]
    linked = [view["tables"]["Kernels"][1][2] for name, view in views.items() if name[:1] == "#"]
    assert sorted(linked) == sorted(f"{each:,}" for each in cycles.values())
    assert_refused(execute(folder, WARPMILL, "report", "study", "--baseline=x", status=1),
                   study["configs"][2]["name"])


def test_a_stopped_run_of_a_library_kernel(folder: Path) -> None:
    simulate(folder, "matrix_multiply", 64, flags=["--max-cycles", 3000], status=124)
    text = (folder / "stats.json").read_text()
    long_name = "_ZN7library6detail14implementation4sortILi256ELi16EfEEvPT1_"
    text = re.sub(r'"cycles": \d+', '"cycles": 1979500', text)  # 999.7 microseconds
    (folder / "stats.json").write_text(re.sub(r"_Z14multiply\w+", long_name, text))
    execute(folder, WARPMILL, "report", "stats.json")
    view = browse(folder, "stats.html")[""]
    assert "stopped early" in view["text"] and "sort" in words_in(view["figures"]["stalls.svg"])
    assert "Time in kernels1,000 µs" in view["text"]


def test_a_functional_run_has_no_timing_views(folder: Path) -> None:
    run = simulate(folder, "vector_add", 1000, mode="functional")
    execute(folder, WARPMILL, "report", "stats.json")
    view = browse(folder, "stats.html")[""]
    assert view["tables"]["Kernels"][1][2] == f"{run.totals['warp_instructions']:,}"
    assert "no cycles" in view["text"] and not view["figures"]


def test_bad_input_is_refused_and_nothing_is_lost(folder: Path) -> None:
    simulate(folder, "vector_add", 2000, flags=["--lines", folder / "lines.json"])
    simulate(folder, "vector_add", 1000)
    statistics = (folder / "stats.json").read_text()
    others = {"stats.html": b"<!DOCTYPE html>\n<html lang=\"en\">\nMine", "figure.svg": b"<svg/>",
              "wide.csv": "ID".encode("utf-16"), "data.bin": b"\0\1"}
    for name, content in others.items():
        (folder / name).write_bytes(content)
        assert_refused(execute(folder, WARPMILL, "report", "stats.json", "--out", name, status=1),
                       "is not a report")
        assert (folder / name).read_bytes() == content
    (folder / "stats.html").write_text("")
    execute(folder, WARPMILL, "report", "stats.json")
    for arguments, phrase in [(["stats.json", "--out=stats.json"], "is not a report"),
                              (["stats.json", "--lines=lines.json"], "not of this run"),
                              (["lines.json"], "not a run's statistics"),
                              (["."], "no study.json"), (["none.json"], "No such file")]:
        assert_refused(execute(folder, WARPMILL, "report", *arguments, status=1), phrase)
    assert (folder / "stats.json").read_text() == statistics
    assert "left out a line profile" in execute(folder, WARPMILL, "report", "stats.json").stderr
