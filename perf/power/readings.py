"""Workloads, and the power that a real GPU draws over them: taking readings, and their files."""

import ctypes
import json
import os
import re
import shlex
import subprocess
import time
from dataclasses import asdict, dataclass
from pathlib import Path

FORMAT = 1
SETTLE_SECONDS, WINDOW_SECONDS, SPARE_SECONDS = 0.8, 1.2, 0.4
# Two readings with nothing running: before any program, and while one holds the clocks up.
ASLEEP, AWAKE = "asleep", "awake"


class Problem(Exception):
    """Something that the user can put right; the message says what."""


@dataclass(frozen=True)
class Workload:
    name: str
    launch: int  # which of the command's launches, from 0
    command: tuple[str, ...]
    folder: Path | None = None  # to run it in
    group: str = ""  # the set that it is scored with


@dataclass
class Reading:
    watts: float
    launch_seconds: float  # from one repeat's start to the next's
    sm_mhz: int  # the lowest seen
    celsius: int


def read_workloads(path: Path, programs: Path) -> list[Workload]:
    workloads, group = [], ""
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        try:
            words = shlex.split(line, comments=True)
            if heading := re.fullmatch(r"\[(\w+)]", " ".join(words)):
                group = heading[1]
            elif words:
                name, launch, program, *arguments = words
                program = str((path.parent if "/" in program else programs).absolute() / program)
                workloads.append(
                    Workload(name, int(launch), (program, *arguments), path.parent, group))
        except ValueError:
            raise Problem(f"{path}:{number}: expected 'NAME LAUNCH PROGRAM ARGUMENTS'") from None
    return workloads


def write_readings(path: Path, gpu: str, readings: dict[str, Reading]) -> None:
    rows = ",\n".join(f"  {json.dumps(name)}: {json.dumps(asdict(reading))}"
                      for name, reading in readings.items())
    replace_file(path, f'{{"format": {FORMAT}, "gpu": {json.dumps(gpu)}, "readings": {{\n'
                       f'{rows}\n}}}}\n')


def replace_file(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def read_readings(path: Path) -> dict[str, Reading]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if content["format"] != FORMAT:
            raise ValueError
        return {name: Reading(**fields) for name, fields in content["readings"].items()}
    except (ValueError, KeyError, TypeError):
        raise Problem(f"{path} holds no readings in format {FORMAT}: use `measure`") from None


class Meter:
    """One GPU, through NVML. It only reads."""

    def __init__(self, index: int) -> None:
        try:
            self.library = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError:
            raise Problem("NVIDIA's driver is missing: measure where the GPU is") from None
        self.device = ctypes.c_void_p()
        self.call("nvmlInit_v2")
        self.call("nvmlDeviceGetHandleByIndex_v2", index, ctypes.byref(self.device))

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            self.library.nvmlErrorString.restype = ctypes.c_char_p
            raise Problem(f"{function}: {self.library.nvmlErrorString(status).decode()}")

    def number(self, what: str, *arguments: int) -> int:
        value = ctypes.c_uint64()
        self.call(f"nvmlDeviceGet{what}", self.device, *arguments, ctypes.byref(value))
        return value.value

    def text(self, what: str) -> str:
        value = ctypes.create_string_buffer(96)
        self.call(f"nvmlDeviceGet{what}", self.device, value, len(value))
        return value.value.decode()

    def next_step(self) -> tuple[float, float]:
        """The energy counter moves about ten times a second: the seconds and joules of a move."""
        before, deadline = self.number("TotalEnergyConsumption"), time.monotonic() + 2
        while (millijoules := self.number("TotalEnergyConsumption")) == before:
            if time.monotonic() > deadline:
                raise Problem("this GPU's energy counter does not move")
        return time.monotonic(), millijoules / 1000

    def read(self) -> Reading:
        sm_clock, die = 1, 0
        time.sleep(SETTLE_SECONDS)
        steps, clocks = [self.next_step()], []
        while steps[-1][0] - steps[0][0] < WINDOW_SECONDS:
            clocks.append(self.number("ClockInfo", sm_clock))
            steps.append(self.next_step())
        # The least-squares slope, which forgives a step that was noticed late.
        middle = sum(seconds for seconds, _ in steps) / len(steps)
        watts = (sum((seconds - middle) * (joules - steps[0][1]) for seconds, joules in steps)
                 / sum((seconds - middle) ** 2 for seconds, _ in steps))
        return Reading(round(watts, 1), 0, min(clocks), self.number("Temperature", die))

    def read_workload(self, workload: Workload, replay: Path, rest: bool = False) -> Reading:
        ours, theirs = os.pipe()
        settings = {"LD_PRELOAD": str(replay), "CUDA_VISIBLE_DEVICES": self.text("UUID"),
                    "REPLAY_LAUNCH": str(workload.launch), "REPLAY_FD": str(theirs),
                    "REPLAY_SECONDS": str(SETTLE_SECONDS + WINDOW_SECONDS + SPARE_SECONDS),
                    **({"REPLAY_REST": "1"} if rest else {})}
        with open(ours) as report, subprocess.Popen(
                workload.command, cwd=workload.folder, env=os.environ | settings,
                stdout=subprocess.DEVNULL, pass_fds=[theirs]):
            os.close(theirs)
            reading = self.read() if report.readline() else None
            seconds = report.readline()
        if not reading or not seconds:
            raise Problem(f"{workload.name} did not repeat launch {workload.launch}: it must get "
                          "that far, and be linked with `nvcc -cudart shared`")
        reading.launch_seconds = float(seconds)
        return reading
