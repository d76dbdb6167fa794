"""Compiles each C kernel once per SIMD target and precision, into one extension."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SIGNAL_KERNELS = ["table", "normalize", "vmd", "protrugram", "subband", "turning_points"]
KERNELS_BY_BITS = {
    32: SIGNAL_KERNELS,
    64: [*SIGNAL_KERNELS, "activation", "elm", "firefly", "best_path", "vmd_nodes"],
}
X86_TARGETS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma", "-mprefer-vector-width=512"],
}
GNU_FLAGS = ["-std=c11", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-fvisibility=hidden"]
GNU_FLAGS += ["-fno-wrapv"]  # Python's own -fwrapv slows the kernels' indexing


class BuildKernels(build_ext):
    def build_extension(self, extension: Extension) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        targets: dict[str, list[str]] = {"baseline": []}
        if not msvc and sysconfig.get_platform().endswith("x86_64"):
            targets |= X86_TARGETS
            extension.define_macros.append(("RF_X86_TARGETS", None))

        def compile_variant(target: str, bits: int) -> list[str]:
            return self.compiler.compile(
                [f"csrc/{kernel}.c" for kernel in KERNELS_BY_BITS[bits]],
                output_dir=os.path.join(self.build_temp, f"{target}_{bits}"),
                macros=[("RF_TARGET", target), ("RF_BITS", str(bits))],
                extra_postargs=["/std:c11"] if msvc else GNU_FLAGS + targets[target],
            )

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = [pool.submit(compile_variant, t, b) for t in targets for b in KERNELS_BY_BITS]
        extension.extra_objects = [path for job in jobs for path in job.result()]
        super().build_extension(extension)


kernels = Extension(
    "railfault._core.kernels",
    ["railfault/_core/kernels.pyx", "csrc/dispatch.c"],
    include_dirs=["csrc"],
    depends=sorted(glob("csrc/*")),
)
setup(ext_modules=cythonize([kernels], build_dir="build"), cmdclass={"build_ext": BuildKernels})
