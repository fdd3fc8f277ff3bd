"""cupy_staging.py TRACE [LINE]: a small result pins a freed staging buffer, and the next buffer is
larger. It runs LINE first, and exits with 10 if it runs out of memory."""

import sys

import cupy
from trace_hook import TraceHook

MIB = 1 << 20

cupy.get_default_memory_pool().set_limit(400 * MIB)
if len(sys.argv) > 2:
    exec(sys.argv[2])
with open(sys.argv[1], "w") as file, TraceHook(file):
    try:
        cupy.ones(200 * MIB, "b")
        result = cupy.ones(MIB, "b")
        cupy.ones(300 * MIB, "b")
    except MemoryError:
        sys.exit(10)
