"""The client's own files, which the command line shares where their formats are the same."""

import hashlib
import json
import os
import sys
import uuid
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError


def setting(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def default_home() -> Path:
    if home := setting("GFXKILN_HOME"):
        return Path(home)
    base = setting("LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME")
    return (Path(base) if base else Path.home() / ".local" / "share") / "gfxkiln"


def short_name(text: str) -> str:
    """A file name for any text. It is short because Windows limits the length of a path."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write(file: Path, content: bytes) -> None:
    """Replaces the file whole. One that is already right is left alone: Windows cannot replace a file in use."""
    if file.is_file() and file.read_bytes() == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".gfxkiln-{uuid.uuid4().hex[:16]}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_json(file: Path, **members: object) -> None:
    write(file, json.dumps({"formatVersion": 1, **members}, indent=2).encode())


def read_json(file: Path) -> Any:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise BadInputError(f"{file} cannot be read: {error}.") from error
    if not isinstance(content, dict) or content.get("formatVersion") != 1:
        raise BadInputError(
            f"{file} is not at formatVersion 1: it is from a newer gfxkiln, or from another program."
        )
    return content
