"""The processor that the benchmark runs on."""

import collections
import os
import platform
import re
from pathlib import Path


def cores() -> list[int]:
    """The CPUs that we may use. Second hardware threads of a core come last."""
    seen: collections.Counter[str] = collections.Counter()
    rank = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        core = siblings.read_text() if siblings.exists() else str(cpu)
        rank[cpu] = seen[core]
        seen[core] += 1
    return sorted(rank, key=rank.__getitem__)


def description() -> str:
    """Names the family and model too, since a virtual machine often hides the product name."""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    details = [f"{key} {fields[key]}" for key in ("cpu family", "model") if key in fields]
    features = fields.get("flags", fields.get("Features", "")).split()
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    details += [name for flag, name in vectors.items() if flag in features][:1]
    details.append(f"{len(cores())} CPUs")
    return f"{fields.get('model name', platform.machine())} ({', '.join(details)})"


def peak_bytes() -> int:
    """The most memory that this process has had resident."""
    return _memory_status("VmHWM")


def resident_bytes() -> int:
    return _memory_status("VmRSS")


def _memory_status(key: str) -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{key}:")[2].split()[0]) * 1024
