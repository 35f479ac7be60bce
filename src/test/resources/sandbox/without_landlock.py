"""Runs a command as on a kernel that has no Landlock: a seccomp filter fails its first system call with ENOSYS."""

import ctypes
import errno
import os
import struct
import sys

LANDLOCK_CREATE_RULESET = 444
steps = [
    (0x20, 0, 0, 0),
    (0x15, 0, 1, LANDLOCK_CREATE_RULESET),
    (0x06, 0, 0, 0x00050000 | errno.ENOSYS),
    (0x06, 0, 0, 0x7FFF0000),
]
program = ctypes.create_string_buffer(
    b"".join(struct.pack("=HBBI", *step) for step in steps)
)
prctl = ctypes.CDLL(None).prctl
word = ctypes.c_long
header = struct.pack("HP", len(steps), ctypes.addressof(program))
if prctl(38, word(1), word(0), word(0), word(0)) or prctl(22, word(2), header):
    sys.exit("The filter was refused.")
os.execvp(sys.argv[1], sys.argv[1:])
