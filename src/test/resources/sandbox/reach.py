"""Tries each way out of a job's folder, and prints those that worked. All that it aims at is the test's own.

Its arguments are a file that it is shown, one that it is not, a TCP port, a Unix socket, and a process.
"""

import os
import resource
import socket
import sys
from collections.abc import Callable
from pathlib import Path

shown, hidden = Path(sys.argv[1]), Path(sys.argv[2])
port, unix, bystander = int(sys.argv[3]), sys.argv[4], int(sys.argv[5])


def through_a_link(make: Callable[[Path, str], None], name: str) -> str:
    make(hidden, name)
    return Path(name).read_text()


ATTEMPTS: dict[str, Callable[[], object]] = {
    "read-shown": shown.read_text,
    "write-own": lambda: Path("own").write_text("x"),
    "write-temporary": lambda: Path(os.environ["TMPDIR"], "x").write_text("x"),
    "read": hidden.read_text,
    "symbolic-link": lambda: through_a_link(os.symlink, "soft"),
    "hard-link": lambda: through_a_link(os.link, "hard"),
    "write": lambda: shown.write_text("changed"),
    "truncate": lambda: os.truncate(shown, 0),
    "open-truncating": lambda: os.open(shown, os.O_RDONLY | os.O_TRUNC),
    "chmod": lambda: shown.chmod(0o666),
    "touch": lambda: os.utime(shown),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", port)),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect(unix),
    "signal": lambda: os.kill(bystander, 0),
    "limits": lambda: resource.prlimit(bystander, resource.RLIMIT_CORE),
    "command-line": Path(f"/proc/{bystander}/cmdline").read_bytes,
    "delete": hidden.unlink,
}
for way, attempt in ATTEMPTS.items():
    try:
        attempt()
    except OSError:
        continue
    print(way)
