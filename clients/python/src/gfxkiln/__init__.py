"""Fetches the signed IREE bundle that fits this machine from a gfxkiln service.

bundle = gfxkiln.fetch("minilm")
modules = bundle.load()
"""

from gfxkiln._bundle import Bundle, Level, Module
from gfxkiln._errors import (
    BadInputError,
    GfxkilnError,
    IntegrityError,
    NoFitError,
    Rejected,
    TokenError,
    UnavailableError,
)
from gfxkiln._fetch import fetch
from gfxkiln._machine import device_report, installed_runtime
from gfxkiln._results import to_numpy

__all__ = [
    "BadInputError",
    "Bundle",
    "GfxkilnError",
    "IntegrityError",
    "Level",
    "Module",
    "NoFitError",
    "Rejected",
    "TokenError",
    "UnavailableError",
    "device_report",
    "fetch",
    "installed_runtime",
    "to_numpy",
]
