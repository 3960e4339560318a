"""`warpmill run --checkpoint` and `warpmill replay`."""

import ctypes
import json
import random
import struct
from pathlib import Path

from harness import (MODES, WARPMILL, Result, assert_refused, assert_same, cases, execute, simulate)

OUTPUT = "20 210\n"
PREAMBLE_BYTES = 16
COLD = "l2.warm_on_copy=0"


def save(folder: Path, *flags: object, mode: str = "functional", status: int = 0) -> Result:
    return simulate(folder, "saved_state", "original.bin", mode=mode, status=status,
                    flags=["--checkpoint=saved", "--checkpoint-launch=gather", *flags])


def replay(folder: Path, *flags: object, status: int | None = 0) -> Result:
    stats = folder / "replay.json"
    stats.unlink(missing_ok=True)
    result = execute(folder, WARPMILL, "replay", "saved", "--quiet", "--threads=1",
                     "--stats", stats, *flags, status=status)
    result.stats = json.loads(stats.read_text()) if stats.exists() else None
    return result


@cases(MODES)
def test_a_replay_gives_the_same_counters_and_memory(folder: Path, mode: str) -> None:
    # Functional launches, and these copies, leave the caches as empty as a replay finds them.
    only_this = ["--time-kernels=gather"] if mode == "timing" else []
    original = save(folder, "--set", COLD, *only_this, mode=mode)
    for threads in 1, 3:
        again = replay(folder, "--mode", mode, "--set", COLD, "--threads", threads,
                       "--dump-d2h=again.bin")
        assert again.stdout == original.stdout == OUTPUT
        assert_same(json.dumps(again.kernels, indent=0), json.dumps(original.kernels[2:], indent=0))
        assert (folder / "again.bin").read_bytes() == (folder / "original.bin").read_bytes()
    assert (folder / "saved").stat().st_size < 20000


def test_any_gpu_that_is_large_enough(folder: Path) -> None:
    save(folder)
    runs = [replay(folder, "--gpu", gpu, "--check=memory") for gpu in ("qv100", "a100")]
    assert [run.stdout for run in runs] == [OUTPUT] * 2
    assert 0 < runs[0].totals["cycles"] != runs[1].totals["cycles"]
    assert_refused(replay(folder, "--gpu=gtx480", status=1), "do not fit this GPU")
    assert_refused(replay(folder, "--set=gpu.memory_size=4MiB", status=1), "gpu.memory_size")
    assert not list(folder.glob("replay.json*"))


@cases([("", "--check=memory"), ("--check=memory", "--mode=timing")])
def test_an_opencl_launch_keeps_its_range_and_local_arguments(folder: Path,
                                                              flags: tuple[str, str]) -> None:
    original = simulate(folder, "opencl_range", flags=["--checkpoint=saved", *flags[0].split()],
                        env={"XDG_CACHE_HOME": folder})
    assert original.stdout == replay(folder, flags[1]).stdout == "2 5 7\n"


def test_a_fault_is_replayed(folder: Path) -> None:
    simulate(folder, "faults", "misaligned", flags=["--checkpoint=saved"])
    run = replay(folder, status=1)
    assert_refused(run, "go_wrong", "misaligned")
    assert run.kernels[0]["faulted"]


@cases([("--checkpoint-launch=3", "no such launch"), ("--checkpoint=/dev/full", "No space left")])
def test_a_failed_save_fails_the_run_but_keeps_the_rest(folder: Path,
                                                        case: tuple[str, str]) -> None:
    run = save(folder, case[0], status=1)
    assert_refused(run, case[1])
    assert len(run.kernels) == 3 and not list(folder.glob("saved*"))


def test_damage_is_found(folder: Path) -> None:
    save(folder)
    good = (folder / "saved").read_bytes()
    for bad, phrase in [(b"", "not a checkpoint"), (b"{}" * 50, "not a checkpoint"),
                        (good[:12] + b"\x09" + good[13:], "version 9"), (good[:-1], "cut short"),
                        (good[:len(good) // 2], "cut short"), (good + b"\0", "more follows"),
                        (good[:-1] + bytes([good[-1] ^ 1]), "checksum")]:
        (folder / "saved").write_bytes(bad)
        assert_refused(replay(folder, status=1), "saved: ", phrase)
    (folder / "saved").unlink()
    assert_refused(replay(folder, status=1), "No such file")


def through_zstd(data: bytes, compress: bool) -> bytes:
    zstd, size = ctypes.CDLL("libzstd.so.1"), ctypes.c_size_t
    room = ctypes.create_string_buffer(4 << 20)
    if not compress:
        return ctypes.string_at(
            room, zstd.ZSTD_decompress(room, size(len(room)), data, size(len(data))))
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    packer, checksum_flag = ctypes.c_void_p(zstd.ZSTD_createCCtx()), 201
    zstd.ZSTD_CCtx_setParameter(packer, checksum_flag, 1)
    count = zstd.ZSTD_compress2(packer, room, size(len(room)), data, size(len(data)))
    zstd.ZSTD_freeCCtx(packer)
    return ctypes.string_at(room, count)


def test_wrong_numbers_under_a_right_checksum_never_crash(folder: Path) -> None:
    save(folder)
    good = (folder / "saved").read_bytes()
    contents = through_zstd(good[PREAMBLE_BYTES:], compress=False)
    # The launch's description, then what follows its code: addresses, the heap and a region.
    launch_bytes = 248
    after_code = launch_bytes + sum(struct.unpack_from("<2Q", contents))
    chance, refusals = random.Random(1), 0
    for offset in [*range(0, launch_bytes, 8), *range(after_code, after_code + 136, 8)]:
        value = chance.choice([2**64 - 1, 2**63, 2**47, 2**32 + 1, 2**20])
        bad = contents[:offset] + struct.pack("<Q", value) + contents[offset + 8:]
        (folder / "saved").write_bytes(good[:PREAMBLE_BYTES] + through_zstd(bad, compress=True))
        run = replay(folder, "--max-cycles=1e4", status=None)
        assert run.status in (0, 1, 124) and (not run.status or "warpmill: " in run.stderr), run
        refusals += "is damaged" in run.stderr
    assert refusals >= 10
