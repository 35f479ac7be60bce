"""Calls the service that GFXKILN_URL names."""

import json
import os
import subprocess
import urllib.request
from typing import Any


def command(*arguments: str) -> Any:
    done = subprocess.run(
        ["gfxkiln", *arguments, "--json"], capture_output=True, text=True, check=False
    )
    return json.loads(done.stdout)


def api(path: str) -> bytes:
    request = urllib.request.Request(
        f"{os.environ['GFXKILN_URL']}/api/v1{path}",
        headers={"Authorization": f"Bearer {os.environ['GFXKILN_TOKEN']}"},
    )
    with urllib.request.urlopen(request) as answer:
        return bytes(answer.read())
