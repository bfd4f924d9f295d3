"""An operator of PyOpenCL's arrays."""

from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array


def on_host(value: Any, copies: dict[int, Any]) -> Any:
    """A device array as a view of a copy of its whole buffer, with the same strides and offset."""
    if not isinstance(value, cl.array.Array):
        return value
    buffer = value.base_data
    if buffer.int_ptr not in copies:
        value.finish()
        copies[buffer.int_ptr] = np.empty(buffer.size, np.uint8)
        cl.enqueue_copy(value.queue, copies[buffer.int_ptr], buffer)
    return np.ndarray(value.shape, value.dtype, copies[buffer.int_ptr], value.offset, value.strides)


def on_device(value: Any, queue: Any, buffers: dict[int, Any]) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    skip = (value.ctypes.data - value.base.ctypes.data) % value.itemsize
    if id(value.base) not in buffers:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffers[id(value.base)] = cl.Buffer(queue.context, flags, hostbuf=value.base[skip:])
    place = {"data": buffers[id(value.base)], "offset": value.ctypes.data - value.base.ctypes.data - skip}
    return cl.array.Array(queue, value.shape, value.dtype, strides=value.strides, **place)


def run(data: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    device = next((d for d in devices if (d.platform.name, d.name) == data["device"]), devices[0])
    queue, buffers, copies = cl.CommandQueue(cl.Context([device])), dict[int, Any](), dict[int, Any]()
    arguments = {name: on_device(value, queue, buffers) for name, value in data["arguments"].items()}
    first, *others = arguments.values()
    result = getattr(first, data["method"])(*data["subscript"], *others)
    queue.finish()
    return on_host(result, copies), {name: on_host(value, copies) for name, value in arguments.items()}
