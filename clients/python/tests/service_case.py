"""The base of tests that need a real service. PythonClientIT starts one, builds the model and runs them."""

import os
import tempfile
import unittest
from pathlib import Path


class ServiceCase(unittest.TestCase):
    """The model adds 10, 20, 30 and 40. Version 1 is for cpu, gfx1100 and gfx942, and version 2, the latest, for cpu."""

    def setUp(self) -> None:
        self.model = os.environ["GFXKILN_TEST_MODEL"]
        folder = tempfile.TemporaryDirectory(prefix="gfxkiln test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        before = dict(os.environ)
        self.addCleanup(os.environ.update, before)
        self.addCleanup(os.environ.clear)
        os.environ["GFXKILN_HOME"] = str(self.folder / "home")
