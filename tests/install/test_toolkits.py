"""What CMake makes of a CUDA toolkit that is too old."""

import subprocess
from pathlib import Path


def test_an_old_toolkit_gets_a_warning_and_a_build_for_the_cpu(root, save):
    nvcc = "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n"
    save("cuda/bin/nvcc", nvcc).chmod(0o755)
    save("cuda/include/cuda_runtime.h", "")
    save("cuda/lib64/libcudart.so", "")
    configure = ["cmake", "-S", root, "-B", "build", f"-DCUDAToolkit_ROOT={Path.cwd()}/cuda"]

    result = subprocess.run(configure, capture_output=True, text=True, check=True)
    assert "is 11.8.89, and warpfit needs 12.1 or later" in " ".join(result.stderr.split())
    assert "WARPFIT_CUDA:BOOL=OFF" in Path("build/CMakeCache.txt").read_text()

    result = subprocess.run([*configure, "-DWARPFIT_CUDA=ON"], capture_output=True, text=True)
    assert result.returncode != 0 and "unsuitable version" in " ".join(result.stderr.split())
