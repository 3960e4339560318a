"""Changing the machine moves the cycles the right way, and never the results."""

import random
from pathlib import Path
from typing import Any, Sequence

from harness import assert_same, cases, simulate

TOPOLOGIES = ["crossbar", "mesh", "torus", "butterfly"]


@cases([("dram.clock_mhz", 425), ("dram.channels", 16)])
def test_halving_dram_bandwidth(folder: Path, half: tuple[str, int]) -> None:
    keys = {"l2.size": 384 << 10, "l2.warm_on_copy": 0, "launch.latency": 0,
            "launch.end_latency": 0}
    full, halved = (simulate(folder, "streaming", 1 << 20, gpu="qv100", keys=chosen)
                    for chosen in (keys, {**keys, half[0]: half[1]}))
    ratio = halved.totals["cycles"] / full.totals["cycles"]
    assert 1.8 < ratio < 2.2, ratio


@cases([("l1", 32), ("l1", 128), ("l2", 512), ("l2", 1024)])
def test_working_set_falls_off(folder: Path, cache: tuple[str, int]) -> None:
    name, kib = cache
    keys = {"l1.size": "32KiB", "l1.carve_outs": "none", "l2.size": "1MiB", "l2.ways": 16,
            "l2.warm_on_copy": "false", f"{name}.size": f"{kib}KiB"}
    fits, spills = (simulate(folder, "working_set", kib * 1024 * eighths // 8, gpu="qv100",
                             keys=keys) for eighths in (6, 12))
    # The first of the two walks always misses.
    assert fits.totals[f"{name}_hit_rate"] > 0.47 and spills.totals[f"{name}_hit_rate"] < 0.05
    assert int(spills.stdout) > int(fits.stdout) + 100, (fits.stdout, spills.stdout)


HASHES = ["linear", "xor", "fermi", "ipoly", "random"]
CACHE_CHOICES: dict[str, Sequence[Any]] = {
    "ways": [1, 4, 16], "sectored": [0, 1], "replacement": ["lru", "fifo", "srrip"],
    "set_hash": HASHES, "allocate": ["on_miss", "on_fill"],
    "write_allocate": ["none", "fetch", "partial", "lazy"],
    "mshrs": [1, 8, 256], "mshr_merges": [1, 4, 64], "pending_writes": [1, 8, 128],
    "bytes_per_cycle": [32, 128], "latency": [1, 30],
}
CHOICES: dict[str, Sequence[Any]] = {
    **{f"{cache}.{key}": values for cache in ("l1", "l2") for key, values in CACHE_CHOICES.items()},
    "gpu.clock_mhz": [700, 1132, 1980], "launch.latency": [0, 300],
    "launch.block_latency": [0, 100], "launch.blocks_per_cycle": [0.05, 1, 16],
    "launch.max_concurrent": [1, 128],
    "sm.count": [1, 3, 8, 21], "sm.sub_cores": [1, 2, 4], "sm.max_warps": [16, 48, 64],
    "sm.max_blocks": [1, 4, 32], "sm.scheduler_warps": [1, 3], "sm.register_banks": [0, 2],
    "sm.scheduler": ["lrr", "gto", "oldest", "oldest_block", "two_level", "warp_limiting"],
    "sm.operand_collectors": [1, 4], "pipe.alu_latency": [1, 18], "pipe.fma_interval": [1, 4],
    "shared.banks": [16, 32], "icache.size": ["512", "32KiB"], "icache.perfect": [0, 1],
    "icache.ways": [1, 4], "icache.buffer_size": [128, "5KiB"], "icache.prefetch_lines": [0, 5],
    "icache.launch_prefetch": [0, "64KiB"], "launch.ends_per_cycle": [0.05, 16],
    "l1.size": [0, "4KiB", "64KiB"], "l1.carve_outs": ["none"], "l1.cache_global": [0, 1],
    "l1.write_policy": ["back", "through", "evict", "local_back", "local_back_evict"],
    "l1.queue": [1, 64],
    "noc.arbiter": ["oldest", "round_robin", "islip"], "noc.clock_mhz": [0, 900, 2500],
    "noc.latency": [1, 7, 40, 96], "noc.flit_size": [16, 40], "noc.header_size": [0, 8],
    "noc.request_width": [1, 2], "noc.reply_width": [1, 2], "noc.hop_latency": [1, 4],
    "noc.concentration": [1, 2],
    "l2.size": [0, "96KiB", "1536KiB"], "l2.slices_per_channel": [1, 2, 4], "l2.split": [0, 1],
    "l2.write_policy": ["back", "through", "evict"], "l2.clock_mhz": [0, 800, 2100],
    "l2.warm_on_copy": [0, 1], "l2.reply_queue": [1, 64],
    "dram.channels": [2, 4, 6], "dram.scheduler": ["fifo", "frfcfs"], "dram.read_queue": [2, 64],
    "dram.clock_mhz": [850, 2619], "dram.dual_command_bus": [0, 1], "dram.t_refi": [0, 3000],
    "dram.channel_hash": HASHES, "dram.bank_hash": HASHES, "dram.interleave": [128, 1024],
    "sm.yield_interval": [0, 1, 12], "pipe.fma_halves": [0, 1], "icache.pseudo_lru": [0, 1],
    "icache.buffer_ahead_lines": [0, 2], "constant.loads_parameters": [0, 1],
    "l1.takes_turns": [0, 1], "l1.write_buffer": [0, 32, "8KiB"], "l2.far_reads_in_order": [0, 1],
    "dram.refresh_sets": [1, 16], "dram.woven_stripes": [0, 1],
}


@cases(TOPOLOGIES, range(4))
def test_random_config(folder: Path, topology: str, seed: int) -> None:
    dice = random.Random(f"{topology} {seed}")
    keys = {key: dice.choice(values) for key, values in CHOICES.items()}
    keys["noc.topology"] = topology
    if keys["l2.slices_per_channel"] == 1:
        keys["l2.split"] = 0
    # Each program checks its own result, and simulate() its exit status.
    for name, *arguments in ("races",), dice.choice([("graph", 1500), ("stencil", 70, 2),
                                                    ("matrix_multiply", 40), ("atomics", 5000)]):
        expected = simulate(folder, str(name), *arguments, keys=keys)
        for flags in (["--threads=2"], ["--threads=3", "--mem-threads=1"],
                      ["--set=engine.quantum=1"]):
            run = simulate(folder, str(name), *arguments, keys=keys, flags=flags)
            assert_same(run.simulated, expected.simulated, run.command)


def test_a_spin_lock_in_one_half_of_the_l2_does_not_shut_out_the_other(folder: Path) -> None:
    keys = {"sm.count": 8, "sm.max_blocks": 4, "launch.max_concurrent": 1, "l1.pending_writes": 1,
            "l1.queue": 1, "l2.write_policy": "through", "l2.write_allocate": "none",
            "l2.pending_writes": 1, "l2.bytes_per_cycle": 32, "l2.latency": 1}
    run = simulate(folder, "races", keys=keys, flags=["--max-cycles=100000000"], status=None)
    assert run.status == 0, run


@cases(["lrr", "gto", "oldest", "oldest_block", "two_level", "warp_limiting"])
def test_a_spinning_warp_does_not_keep_the_l1_from_the_one_with_the_lock(
        folder: Path, scheduler: str) -> None:
    keys = {"sm.count": 8, "sm.scheduler": scheduler, "launch.max_concurrent": 1,
            "launch.blocks_per_cycle": 0.05, "l1.mshrs": 1, "l1.pending_writes": 1, "l1.queue": 1,
            "l1.takes_turns": 0, "noc.reply_width": 2, "l2.clock_mhz": 0, "l2.reply_queue": 1,
            "dram.channels": 2}
    run = simulate(folder, "races", keys=keys, flags=["--max-cycles=100000000"], status=None)
    assert run.status == 0, run
