"""Fetches the signed IREE bundle that fits this machine from a gfxkiln service or an export, and builds PyTorch models.

bundle = gfxkiln.fetch("minilm")
modules = bundle.load()
"""

from gfxkiln._build import build
from gfxkiln._bundle import Bundle, Level, Module
from gfxkiln._errors import (
    BadInputError,
    BuildError,
    ExportError,
    GfxkilnError,
    IntegrityError,
    NoFitError,
    Rejected,
    TokenError,
    UnavailableError,
)
from gfxkiln._fetch import fetch
from gfxkiln._folder import open_folder as open
from gfxkiln._loaded import LoadedModule
from gfxkiln._machine import device_report, installed_runtime
from gfxkiln._results import to_numpy

__all__ = [
    "BadInputError",
    "BuildError",
    "Bundle",
    "ExportError",
    "GfxkilnError",
    "IntegrityError",
    "Level",
    "LoadedModule",
    "Module",
    "NoFitError",
    "Rejected",
    "TokenError",
    "UnavailableError",
    "build",
    "device_report",
    "fetch",
    "installed_runtime",
    "open",
    "to_numpy",
]
