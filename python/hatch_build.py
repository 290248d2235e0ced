"""Builds the C library into the wheel."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

LIBRARY = "libsagitta.so"


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root).parent
        if self.target_name != "wheel":
            raise RuntimeError("the package needs the whole checkout, so build only a wheel")
        go = shutil.which("go")
        if go is None:
            raise RuntimeError("building Sagitta needs Go 1.26 and a C compiler; go is not on PATH")
        self.scratch = tempfile.TemporaryDirectory()
        editable = version == "editable"
        library = Path(f"{self.root}/src/sagitta" if editable else self.scratch.name, LIBRARY)
        flags = ["-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-ldflags=-w"]
        subprocess.run(
            [go, "build", *flags, "-o", library, "./capi"],
            cwd=checkout,
            env=os.environ | {"CGO_ENABLED": "1"},
            check=True,
        )
        if not editable:
            build_data["force_include"][str(library)] = f"sagitta/{LIBRARY}"
            build_data["force_include"][str(checkout / "LICENSE")] = "sagitta/LICENSE"
        # ctypes ties the wheel to a platform, but to no version of Python.
        tag = f"linux_{platform.machine()}" if sys.platform == "linux" else next(platform_tags())
        build_data.update(pure_python=False, tag=f"py3-none-{tag}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
