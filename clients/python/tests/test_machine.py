"""What the client makes of machines that a test cannot have: folders stand in for Windows and for the kernel's GPUs."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from gfxkiln import NoFitError, _hip, _machine


class MachineTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="gfxkiln test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def _file(self, name: str, text: str = "") -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def test_windows_takes_the_newest_dll(self) -> None:
        with (
            patch("platform.system", return_value="Windows"),
            patch.dict(os.environ, {"PATH": str(self.folder)}, clear=True),
        ):
            for name in ("amdhip64.dll", "amdhip64_6.dll", "amdhip64_7.dll"):
                self.assertEqual(self._file(name), _hip.find())
            os.environ["HIP_PATH"] = str(self.folder / "sdk")
            self.assertEqual(self._file("sdk/bin/amdhip64_6.dll"), _hip.find())

    def test_a_library_that_does_not_load_is_named(self) -> None:
        self._file("core-7.14/lib/libamdhip64.so.7", "not a library")

        with (
            patch.dict(os.environ, {"ROCM_PATH": str(self.folder)}, clear=True),
            self.assertRaisesRegex(NoFitError, "libamdhip64.so.7 does not load"),
        ):
            _hip.prepare()

    def test_the_report_has_the_gpus_that_hip_would_see(self) -> None:
        self._file("0/properties", "simd_count 0\n")
        self._file("1/properties", "gfx_target_version 110000\nunique_id 0\n")
        self._file(
            "2/properties", f"gfx_target_version 90402\nunique_id {0xAB << 56}\n"
        )

        def report(**settings: str) -> str:
            with (
                patch.object(_machine, "_KERNEL_NODES", self.folder),
                patch.dict(os.environ, {"PATH": "", **settings}, clear=True),
            ):
                return _machine.device_report()

        self.assertNotIn("110000", report(CUDA_VISIBLE_DEVICES="1"))
        self.assertNotIn("110000", report(ROCR_VISIBLE_DEVICES="GPU-AB00"))
        self.assertNotIn(
            "90402", report(CUDA_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="0")
        )
        with self.assertRaisesRegex(NoFitError, "CUDA_VISIBLE_DEVICES hides every"):
            report(CUDA_VISIBLE_DEVICES="")

    def test_with_no_service_only_one_sure_kind_of_gpu_is_a_chip(self) -> None:
        self._file("0/properties", "simd_count 0\ngfx_target_version 0\n")
        self._file("1/properties", "simd_count 416\ngfx_target_version 90010\n")
        with (
            patch.object(_machine, "_KERNEL_NODES", self.folder),
            patch.dict(os.environ, {"PATH": ""}, clear=True),
        ):
            self.assertEqual("gfx90a", _machine.own_chip())
            self._file("2/properties", "simd_count 4\ngfx_target_version 100306\n")
            self.assertRaisesRegex(NoFitError, "gfx1036 and gfx90a", _machine.own_chip)
            os.environ["HIP_VISIBLE_DEVICES"] = "1"
            self.assertEqual("gfx1036", _machine.own_chip())
            os.environ["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0"
            self.assertRaisesRegex(NoFitError, "claims another", _machine.own_chip)
