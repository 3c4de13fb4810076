"""Puts the engine in the package: its libraries and header in a wheel, and its source in a source distribution."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = {"darwin": "libferroboost.dylib", "win32": "ferroboost.dll"}.get(sys.platform, "libferroboost.so")
DROP_INS = ["libxgboost.so", "lib_lightgbm.so"] if sys.platform == "linux" else []


class EngineHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        engine = root / "engine" if (root / "engine").is_dir() else root.parent
        if self.target_name == "sdist":
            build_data["force_include"] |= {str(engine / name): f"engine/{name}" for name in sources(engine)}
            return
        for path in (*libraries(engine), engine / "include" / "ferroboost.h"):
            if version == "editable":
                link = root / "ferroboost" / path.name
                link.unlink(missing_ok=True)
                link.symlink_to(path)
            else:
                build_data["force_include"][str(path)] = f"ferroboost/{path.name}"
        # The library links to no interpreter, so one wheel serves them all.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data |= {"pure_python": False, "tag": f"py3-none-{platform}"}


def sources(engine: Path) -> list[str]:
    listing = subprocess.run(["git", "ls-files", "-z", ":!python"], cwd=engine, check=True, stdout=subprocess.PIPE)
    return listing.stdout.decode().split("\0")[:-1]


def libraries(engine: Path) -> list[Path]:
    """Those in FERRO_LIB_DIR, or else a release build."""
    folder = os.environ.get("FERRO_LIB_DIR") or build(engine)
    return [Path(folder, name).resolve(strict=True) for name in (LIBRARY, *DROP_INS)]


def build(engine: Path) -> Path:
    if not shutil.which("cargo"):
        raise RuntimeError("building ferroboost needs Rust's cargo, from https://rustup.rs")
    target = engine / os.environ.get("CARGO_TARGET_DIR", "target")
    crates = ["ferroboost", *(["ferroboost-xgboost", "ferroboost-lightgbm"] if DROP_INS else [])]
    command = ["cargo", "build", "--locked", "--release", "--lib", "--target-dir", str(target)]
    subprocess.run([*command, *(f"--package={crate}" for crate in crates)], cwd=engine, check=True)
    return target / "release"
