"""A launch of an OpenCL kernel on host arrays."""

from typing import Any

import numpy as np
import pyopencl as cl


def launch(queue: Any, kernel: Any, arguments: Any, sizes: Any) -> None:
    """Arrays become buffers that overlap as they do, and are read back. An int sizes local memory."""
    groups: dict[int, list[Any]] = {}
    for array in (value for value in arguments if isinstance(value, np.ndarray)):
        groups.setdefault(id(array.base), []).append(array)
    buffers, spans = {}, []
    for arrays in groups.values():
        start = min(array.ctypes.data for array in arrays)
        size = max(array.ctypes.data + array.nbytes for array in arrays) - start
        span = np.ndarray(size, np.uint8, arrays[0].base, start - arrays[0].base.ctypes.data)
        whole = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=span)
        spans.append((span, whole))
        for array in arrays:
            offset = array.ctypes.data - start
            buffers[id(array)] = whole.get_sub_region(offset, array.nbytes) if offset else whole
    values = [
        cl.LocalMemory(value) if type(value) is int else buffers.get(id(value), value) for value in arguments
    ]
    keywords = {name: value for name, value in sizes.items() if not name.endswith("_size")}
    kernel(queue, sizes["global_size"], sizes["local_size"], *values, **keywords).wait()
    for span, whole in spans:
        cl.enqueue_copy(queue, span, whole)


def run(data: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    device = next((d for d in devices if (d.platform.name, d.name) == data["device"]), devices[0])
    queue = cl.CommandQueue(cl.Context([device]))
    program = cl.Program(queue.context, data["source"]).build(data["options"])
    launch(queue, cl.Kernel(program, data["name"]), list(data["arguments"].values()), data["sizes"])
    return None, data["arguments"]
