"""Compiles every kernel once for each SIMD level. All other settings are in pyproject.toml."""

import os
import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/tyco/_kernels")
MSVC = sys.platform == "win32"

COMPILE = ["/O2", "/openmp"] if MSVC else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
LINK: list[str] = []
if sys.platform == "darwin":
    COMPILE += ["-Xpreprocessor", "-fopenmp"]
    LINK += ["-lomp"]
    # A universal Python would build for two processors at once, but libomp and the SIMD flags suit one.
    os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}")
elif not MSVC:
    COMPILE += ["-fopenmp"]
    LINK += ["-fopenmp"]
COMPILE += os.environ.get("TYCO_CFLAGS", "").split()  # unlike CFLAGS, these come last and so win

LEVELS: dict[str, list[str]] = {"baseline": []}
if platform.machine().lower() in ("x86_64", "amd64"):
    LEVELS["avx2"] = ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "autotestdict": False,
}


def extension(name: str, source: Path, flags: list[str]) -> Extension:
    return Extension(
        f"tyco._kernels.{name}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("*.h")],
        extra_compile_args=COMPILE + flags,
        extra_link_args=LINK,
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


def extensions(sources: list[Path]) -> list[Extension]:
    built = []
    for level, flags in LEVELS.items():
        # The module that picks the level must itself run on any processor.
        wanted = [source for source in sources if level == "baseline" or source.stem != "machine"]
        modules = [extension(f"{level}.{source.stem}", source, flags) for source in wanted]
        if level == "baseline":
            # Cython's memoryview support, compiled once in place of once a module.
            modules.append(extension("baseline._views", Path("build/_views.c"), flags))
        built += cythonize(
            modules,
            build_dir=f"build/{level}",
            include_path=["src"],
            compiler_directives=DIRECTIVES,
            shared_utility_qualified_name="tyco._kernels.baseline._views",
        )
    return built


if __name__ == "__main__":
    setup(
        ext_modules=extensions(sorted(KERNELS.glob("*.pyx"))),
        options={"build_ext": {"parallel": os.cpu_count()}, "bdist_wheel": {"py_limited_api": "cp311"}},
    )
