"""Asks AMD's comgr, for every pair of targets that it knows, whether code for the one loads on the other.

Prints "CODE DEVICE fits" or "CODE DEVICE no". Usage: comgr_fit.py path/to/libamd_comgr.so
"""

import ctypes
import itertools
import struct
import sys

TRIPLE = "amdgcn-amd-amdhsa--"
FAT_BINARY = 0x10
comgr = ctypes.CDLL(sys.argv[1])


class Lookup(ctypes.Structure):
    _fields_ = (
        ("isa", ctypes.c_char_p),
        ("size", ctypes.c_size_t),
        ("offset", ctypes.c_uint64),
    )


def call(name: str, *arguments: object) -> None:
    if getattr(comgr, f"amd_comgr_{name}")(*arguments) != 0:
        sys.exit(f"amd_comgr_{name} failed")


def processors() -> list[str]:
    count = ctypes.c_size_t()
    call("get_isa_count", ctypes.byref(count))
    names = []
    for index in range(count.value):
        name = ctypes.c_char_p()
        call("get_isa_name", ctypes.c_size_t(index), ctypes.byref(name))
        names.append((name.value or b"").decode().removeprefix(TRIPLE))
    return names


def is_target(name: str) -> bool:
    metadata = ctypes.c_uint64()
    return bool(
        comgr.amd_comgr_get_isa_metadata(
            (TRIPLE + name).encode(), ctypes.byref(metadata)
        )
        == 0
    )


def spellings(processor: str) -> list[str]:
    """The processor with each feature that it has on, off and unsaid."""
    choices = [("", f":{feature}+", f":{feature}-") for feature in ("sramecc", "xnack")]
    return list(
        filter(
            is_target,
            (processor + "".join(features) for features in itertools.product(*choices)),
        )
    )


def fitting(code: str, devices: list[str]) -> list[bool]:
    """Looks each device up in an offload bundle that holds one code object."""
    entry = f"hipv4-{TRIPLE}{code}".encode()
    bundle = (
        b"__CLANG_OFFLOAD_BUNDLE__"
        + struct.pack("<4Q", 1, 56 + len(entry), 4, len(entry))
        + entry
        + b"code"
    )
    data = ctypes.c_uint64()
    call("create_data", FAT_BINARY, ctypes.byref(data))
    call("set_data", data, ctypes.c_size_t(len(bundle)), bundle)
    answers = []
    for device in devices:
        lookup = Lookup((TRIPLE + device).encode(), 0, 0)
        call("lookup_code_object", data, ctypes.byref(lookup), ctypes.c_size_t(1))
        answers.append(lookup.size > 0)
    return answers


def main() -> None:
    targets = [target for processor in processors() for target in spellings(processor)]
    for code in targets:
        for index, fits in enumerate(fitting(code, targets)):
            print(code, targets[index], "fits" if fits else "no")


if __name__ == "__main__":
    main()
