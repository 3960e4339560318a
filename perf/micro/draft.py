"""Drafts a GPU config from microbenchmark figures. A comment gives the source of each value.

Most keys are read off one or two rows. Where a row times a whole path, its key is a *remainder*:
the row is simulated with the draft so far, and the key takes up the difference. Keys that cannot
be measured, or whose rows were not, keep the values of a base preset.
"""

import configparser
import math
import re
from dataclasses import dataclass, field
from typing import Callable

from figures import Figures, Problem, Simulator, group_of, output_of

KIB = 1024
WARP = 32
LINE_BYTES = 128
LINE_INSTRUCTIONS = 8
HBM_BUS_BITS = 1024  # no GDDR bus is this wide


def keys_of(simulator: Simulator, gpu: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string("[file]\n" + output_of(simulator.warpmill, "config", "show", gpu))
    return {f"{section}.{name}": value
            for section in parser for name, value in parser[section].items()}


def nearest_preset(measured: Figures, simulator: Simulator) -> str:
    """The nearest in compute capability, of those with the same kind of DRAM."""
    def distance(name: str) -> tuple[bool, float]:
        keys = keys_of(simulator, name)
        bus_bits = int(keys["dram.channels"]) * int(keys["dram.channel_width_bits"])
        return ((bus_bits >= HBM_BUS_BITS) != (measured["device.memory_bus"] >= HBM_BUS_BITS),
                abs(int(keys["gpu.compute_capability"]) - measured["device.compute_capability"]))

    listing = output_of(simulator.warpmill, "config", "presets").splitlines()
    return min((line.split()[0] for line in listing if line[:1].isalnum()), key=distance)


@dataclass
class Draft:
    measured: Figures
    simulator: Simulator
    base: dict[str, str]
    values: dict[str, object] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, key: str) -> float:
        return float(str(self.values.get(key, self.base[key])))

    def read(self, key: str, rows: str, formula: Callable[..., object] = round,
             note: str = "") -> None:
        """Sets the key to a formula of some rows, which are separated by spaces."""
        if all(row in self.measured.values for row in rows.split()):
            self.values[key] = formula(*(self.measured[row] for row in rows.split()))
            self.sources[key] = ", ".join(rows.split()) + (f": {note}" if note else "")

    def simulate(self, row: str) -> float:
        return self.simulator.measure([group_of(row)], self.values)[row]

    def remainder(self, key: str, row: str, passes: float = 1, least: int = 1) -> None:
        """`passes` is what one more cycle of the key adds to the row."""
        self.read(key, row, lambda value: max(
            round(self[key] + (value - self.simulate(row)) / passes), least),
            "less the rest of its path")

    def capacity(self, key: str, prefix: str, step: float) -> None:
        """Finds the first of the rows PREFIX<size>KiB that is `step` times slower than the first.

        The key becomes the power of two below that size, unless its value agrees with the rows.
        """
        rows = sorted((int(match[1]) * KIB, row) for row in self.measured.values
                      if (match := re.fullmatch(rf"{prefix}(\d+)KiB", row)))
        for (fits, fast), (overflows, slow) in zip(rows, rows[1:]):
            if self.measured[slow] > step * self.measured[rows[0][1]]:
                if not fits <= bytes_of(self.base[key]) < overflows:
                    self.read(key, f"{fast} {slow}",
                              lambda *_: size(1 << (overflows - 1).bit_length() - 1), "between")
                return

    def __str__(self) -> str:
        lines = ["format = 1", f"extends = {self.simulator.gpu}"]
        for section in dict.fromkeys(map(group_of, self.values)):
            lines += ["", f"[{section}]"]
            for key, value in self.values.items():
                if group_of(key) == section:
                    name = key.partition(".")[2]
                    lines.append(f"{f'{name} = {value}':<27} # {self.sources[key]}"
                                 if key in self.sources else f'{name} = "{value}"')
        return "\n".join(lines) + "\n"


def cycles(value: float) -> int:
    return max(round(value), 1)


def extra(value: float) -> int:
    return max(round(value), 0)


def power_of_two(value: float) -> int:
    return 1 << extra(math.log2(value))


def size(count: float) -> str:
    for unit, name in (KIB * KIB, "MiB"), (KIB, "KiB"):
        if count % unit == 0:
            return f"{count / unit:.0f}{name}"
    return f"{count:.0f}"


def bytes_of(text: str) -> int:
    digits = text.rstrip("KMGiB")
    return int(digits) << 10 * ["", "KiB", "MiB", "GiB"].index(text[len(digits):])


def flag(value: bool) -> str:
    return str(value).lower()


def draft_device(draft: Draft) -> None:
    draft.values["gpu.product"] = draft.measured.headings.get("product", "unknown")
    draft.values["gpu.checked"] = "Drafted from microbenchmarks on a real card."
    draft.values["power.calibrated"] = "false"
    draft.read("gpu.compute_capability", "device.compute_capability")
    draft.read("gpu.clock_mhz", "device.clock")
    draft.read("gpu.memory_size", "device.memory_size", size)
    draft.read("sm.count", "device.sms")
    draft.read("sm.max_warps", "device.sm_warps")
    draft.read("sm.max_blocks", "device.sm_blocks")
    draft.read("sm.registers", "device.sm_registers")
    draft.read("shared.size", "device.sm_shared", size)
    draft.read("shared.block_reserved", "device.block_reserved_shared", size)
    draft.read("l2.size", "device.l2_size", size)
    draft.read("dram.channels", "device.memory_bus",
               lambda bits: cycles(bits / draft["dram.channel_width_bits"]))
    draft.read("dram.clock_mhz", "device.memory_clock",
               lambda mhz: round(2 * mhz / draft["dram.data_rate"]))
    draft.read("host.copy_engines", "device.copy_engines", cycles)

    def carve_outs(shared_bytes: float) -> str:
        most = round(shared_bytes / KIB)
        steps = [step for step in draft.base["l1.carve_outs"].strip('"').split(",")
                 if step.isdigit() and int(step) < most]
        return ",".join([*steps, str(most)])

    draft.read("l1.carve_outs", "device.sm_shared", carve_outs)


def draft_pipes(draft: Draft) -> None:
    lanes = WARP * draft["sm.sub_cores"]
    for pipe, row in ("alu", "alu"), ("fma", "fp32"), ("imul", "imul"), ("fp64", "fp64"), \
            ("sfu", "sfu"):
        draft.read(f"pipe.{pipe}_latency", f"pipe.{row}_latency", cycles)
        draft.read(f"pipe.{pipe}_interval", f"pipe.{row}_rate", lambda rate: cycles(lanes / rate))
    draft.read("pipe.memory_latency", "pipe.shuffle_latency", cycles)
    draft.read("pipe.memory_interval", "pipe.shuffle_rate", lambda rate: cycles(lanes / rate / 2))
    draft.read("pipe.crossing_latency", "pipe.alu_then_fp32_latency", lambda both: extra(
        (both - draft["pipe.alu_latency"] - draft["pipe.fma_latency"]) / 2))
    draft.read("pipe.imul_helps_alu", "pipe.add_rate pipe.alu_rate",
               lambda add, alu: flag(add > 1.5 * alu))
    draft.read("pipe.fma_halves", "pipe.imul_then_fp32_rate pipe.imul_rate pipe.fp32_rate",
               lambda both, imul, fp32: flag(1 / both < 0.95 * (1 / imul + 1 / fp32)))
    draft.read("pipe.sfu_read_cycles", "sequence.divide_fp32_rate pipe.sfu_rate",
               lambda divide, sfu: extra(lanes / divide - 2 * lanes / sfu))
    draft.read("pipe.high_product_latency", "sequence.multiply_high_latency pipe.imul_latency",
               lambda high, low: extra(high - low))
    draft.remainder("pipe.wide_conversion_latency", "sequence.widen_add_narrow_latency", 2, 0)
    draft.read("pipe.divide_interval", "sequence.divide_int_rate",
               lambda rate: cycles(lanes / rate))
    for key, row, power in ("interval", "tensor.fp16_rate", -1), \
            ("latency", "tensor.fp16_latency", 1):
        draft.read(f"pipe.tensor_{key}", row, lambda value: cycles(
            draft[f"pipe.tensor_{key}"] * (value / draft.simulate(row)) ** power))


def draft_control(draft: Draft) -> None:
    alu, fma = draft["pipe.alu_latency"], draft["pipe.fma_latency"]
    draft.read("sm.guard_latency", "branch.guarded_sfu",
               lambda both: extra(both - alu - draft["pipe.sfu_latency"]))
    draft.remainder("sm.branch_latency", "branch.untaken")
    draft.read("sm.jump_latency", "branch.loop_of_8", lambda trip: cycles(trip - 7 * fma))
    draft.remainder("sm.join_latency", "branch.if_skipped")
    draft.remainder("sm.divergence_latency", "branch.if_divergent", least=0)
    draft.remainder("sm.call_latency", "branch.call", 2)
    draft.read("sm.barrier_interval", "barrier.1_warps barrier.32_warps",
               lambda one, many: extra((many - one) / 31))
    draft.remainder("sm.barrier_latency", "barrier.1_warps")
    draft.remainder("sm.barrier_result_latency", "barrier.count_1_warps")


def draft_fetch(draft: Draft) -> None:
    draft.capacity("icache.size", "fetch.loop_", 1.3)
    draft.remainder("icache.latency", "fetch.jump_loop")
    lines = LINE_INSTRUCTIONS * draft["icache.lines_in_flight"]
    draft.read("icache.second_latency", "fetch.loop_96KiB", lambda each: cycles(each * lines))
    draft.read("icache.second_step", "fetch.loop_96KiB fetch.loop_96KiB_all_sms",
               lambda one, slowest: extra((slowest - one) * lines / 2))


def draft_sm_memory(draft: Draft) -> None:
    draft.read("shared.latency", "shared.load_latency", cycles)
    draft.read("shared.conflict_latency", "shared.load_latency shared.load_32_way_latency",
               lambda one, many: extra((many - one) / 31 - 1))
    draft.remainder("shared.atomic_latency", "atomic.shared_latency")
    draft.capacity("constant.size", "constant.latency_", 1.3)
    draft.read("constant.latency", "constant.latency_1KiB", cycles)
    draft.read("constant.interval", "constant.interval",
               lambda each: cycles(each * draft["sm.sub_cores"]))
    draft.read("constant.miss_interval", "constant.miss_interval", extra)
    draft.read("constant.loads_parameters", "device.compute_capability",
               lambda version: flag(version >= 90))
    nearer = draft["constant.second_latency"] - draft["constant.operand_latency"]
    draft.read("constant.operand_latency", "constant.latency_1KiB constant.latency_32KiB",
               lambda hit, miss: extra(miss - hit - nearer), "as much less as in the base")
    draft.read("constant.second_latency", "constant.latency_1KiB constant.latency_32KiB",
               lambda hit, miss: extra(miss - hit))
    draft.read("constant.replay_latency", "constant.latency_1KiB constant.32_addresses_latency",
               lambda one, many: extra((many - one) / 31))
    steps = 32 * KIB  # every L1 is a multiple of this
    draft.read("l1.size", "l1.capacity_carve_out_100 device.sm_shared",
               lambda cached, shared: size(math.ceil((cached + shared) / steps) * steps))
    draft.read("l1.reserved", "l1.capacity_carve_out_100 device.sm_shared",
               lambda cached, shared: size(-(cached + shared) % steps))
    draft.read("l1.latency", "l1.latency", cycles)
    draft.read("l1.lines_per_cycle", "l1.stride_132B_interval", lambda each: cycles(WARP / each))
    draft.read("l1.bytes_per_cycle", "l1.load_16B_interval",
               lambda each: min(power_of_two(16 * WARP / each), LINE_BYTES))
    draft.read("l1.write_allocate", "l1.after_store_latency l1.latency",
               lambda stored, hit: "lazy" if stored < 2 * hit else "none")
    draft.remainder("sm.wide_address_latency", "l1.local_latency", -1, 0)
    draft.remainder("l1.texture_latency", "texture.latency")


def draft_gpu_memory(draft: Draft) -> None:
    draft.read("l2.split", "l2.after_host_copy_latency_far l2.latency",
               lambda far, near: flag(far > 1.35 * near))
    draft.read("l2.fetch_size", "dram.stride_32B_latency dram.stride_64B_latency dram.latency",
               lambda *rows: 32 << sum(row < 0.85 * rows[2] for row in rows[:2]))
    draft.read("noc.latency_spread", "l2.latency_near l2.latency_far",
               lambda near, far: min(extra((far - near) / 0.6), 200))  # if evenly spread
    draft.remainder("noc.latency", "l2.latency", 2)
    if draft.values.get("l2.split") == "true":
        draft.remainder("l2.link_latency", "l2.after_host_copy_latency_far", 2)
    draft.read("l2.warm_on_copy", "l2.after_host_copy_latency_near dram.latency_near",
               lambda copied, dram: flag(copied < 0.85 * dram))
    for way, row in ("request", "l2.sm_write"), ("reply", "l2.sm_read"):
        draft.read(f"noc.{way}_width", row, lambda rate: power_of_two(
            rate * draft["gpu.clock_mhz"] / (draft["noc.clock_mhz"] or draft["gpu.clock_mhz"])
            / bytes_of(draft.base["noc.flit_size"])))
    draft.read("constant.l2_latency",
               "constant.first_lap_latency constant.latency_32KiB l2.latency",
               lambda lap, second, l2: extra(4 * lap - 3 * second - l2), "one step in four misses")
    draft.remainder("icache.l2_latency", "fetch.loop_192KiB",
                    1 / (LINE_INSTRUCTIONS * (draft["icache.prefetch_lines"] + 1)), 0)
    draft.remainder("dram.latency", "dram.latency")
    draft.read("dram.staggered_refresh", "dram.32_lines_latency dram.latency_far",
               lambda many, far: flag(many > 1.15 * far))
    draft.read("l2.writes_wait", "dram.read_then_write dram.copy",
               lambda both, copy: flag(4 * both < copy))
    for kind, row in ("integer", "one_word"), ("float", "one_float"):
        key = f"l2.{kind}_atomic_cycles"
        draft.read(key, f"atomic.{row}_interval", lambda each: round(
            each / WARP * (draft["l2.clock_mhz"] / draft["gpu.clock_mhz"] or 1), 2))
    draft.remainder("l2.atomic_latency", "atomic.latency", draft["gpu.clock_mhz"] / (
        draft["l2.clock_mhz"] or draft["gpu.clock_mhz"]), 0)
    draft.remainder("sm.fence_latency", "fence.gpu")
    draft.read("sm.system_fence_latency", "fence.system fence.gpu",
               lambda system, gpu: extra(system - gpu))


def draft_host(draft: Draft) -> None:
    ns = draft["gpu.clock_mhz"] / 1000  # cycles in one
    draft.read("launch.blocks_per_cycle", "block.first_wave_sm_interval device.sms",
               lambda interval, sms: round(sms / interval, 2))
    draft.read("launch.ends_per_cycle", "block.interval_256",
               lambda interval: round(1 / (interval * ns), 3))
    draft.remainder("launch.block_latency", "block.replacement_32")
    draft.remainder("sm.store_exit_latency", "block.replacement_after_store", least=0)
    draft.remainder("launch.gap", "launch.empty", 1 / ns)
    draft.read("launch.event_latency", "launch.between_events launch.empty",
               lambda both, launch: extra((both - launch) * ns))
    draft.read("host.call_interval", "launch.call_interval", lambda time: extra(time * ns))
    draft.read("host.copy_latency", "copy.on_device_latency", lambda time: extra(time * ns))
    for way in "to_device", "to_host":
        draft.read(f"host.{way}_latency", f"copy.{way}_latency", lambda time: extra(time * ns))
    draft.read("host.fill_latency", "copy.fill_latency", lambda time: extra(time * ns))
    draft.read("host.link_gbps", "copy.to_host_bandwidth copy.to_device_bandwidth",
               lambda *rates: round(max(rates)))
    draft.read("host.dram_efficiency", "copy.fill_bandwidth", lambda rate: min(1, round(
        draft["host.dram_efficiency"] * rate / draft.simulate("copy.fill_bandwidth"), 2)))


def draft_config(measured: Figures, simulator: Simulator) -> Draft:
    """`simulator.gpu` is the base preset, or empty for the nearest."""
    if "device" not in measured.groups:
        raise Problem("a draft needs the figures of the group 'device'")
    simulator.gpu = simulator.gpu or nearest_preset(measured, simulator)
    draft = Draft(measured, simulator, keys_of(simulator, simulator.gpu))
    for part in (draft_device, draft_pipes, draft_control, draft_sm_memory, draft_fetch,
                 draft_gpu_memory, draft_host):
        part(draft)
    return draft
