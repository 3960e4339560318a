"""Every value that a key accepts gives a right result, or one message that names a key."""

import re
from pathlib import Path

from harness import ROOT, assert_refused, cases, simulate

ROW = re.compile(r"^\| `(\w+\.\w+)` \|.*?\| (?:([\w.+-]+) to ([\w.+-]+)|(true) or (false)) \|",
                 re.MULTILINE)
ENDS = [(key, end) for key, *ends in ROW.findall((ROOT / "docs/reference/keys.md").read_text())
        for end in ends if end]
SMALL_GPU = {"sm.count": 4, "dram.channels": 4, "l2.size": "1MiB", "l2.warm_on_copy": "false"}


@cases(["gpu", "host", "launch", "sm", "pipe", "shared", "icache", "constant", "l1", "noc", "l2",
        "dram"])
def test_ends_of_ranges(folder: Path, section: str) -> None:
    ends = [(key, end) for key, end in ENDS if key.startswith(f"{section}.")]
    assert ends
    for key, end in ends:
        run = simulate(folder, "matrix_multiply", 20, keys={**SMALL_GPU, key: end}, status=None)
        if run.status:
            assert 0 < run.status < 128 and any(name in run.stderr for name, _ in ENDS), run
            continue
        slots = sum(count for name, count in run.totals.items()
                    if name.startswith(("stall_", "slots_")))
        assert slots == run.totals["issue_slots"], run


@cases([("sm.max_warps", 2), ("sm.max_block_threads", 64), ("sm.registers", 1024),
        ("shared.size", 0)])
def test_launch_that_does_not_fit_names_the_key(folder: Path, limit: tuple[str, int]) -> None:
    key, value = limit
    run = simulate(folder, "vector_add", 1000, keys={key: value}, status=None)
    assert_refused(run, "does not fit", f"raise {key},")


def test_endless_queue_is_refused(folder: Path) -> None:
    keys = {**SMALL_GPU, "gpu.clock_mhz": 100000, "dram.clock_mhz": 1, "dram.t_refi": 0,
            "dram.t_cl": 10000, "l2.mshrs": 1, "l1.mshrs": 64}
    run = simulate(folder, "vector_add", 20000, keys=keys, status=1)
    assert "cycles long" in run.stderr and "stats.json.partial" in run.stderr, run
