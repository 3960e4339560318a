#!/bin/sh
# Installs what is missing to build and test Warpmill. Arguments are further Debian packages.
set -eu
cd "$(dirname "$0")/.."

packages="build-essential pkg-config python3 libhwloc-dev libzstd-dev liblz4-dev libelf-dev
    libjansson-dev libinih-dev libcriterion-dev clang ocl-icd-opencl-dev clinfo $*"
cuda_packages="cuda-nvcc-impl cuda-driver-dev cuda-profiler-api cuda-version=13.0"

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "setup: this is not Debian or Ubuntu; make sure of the equivalents of: $packages" >&2
        return
    fi
    missing=
    for package in $packages; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    as_root=
    if [ "$(id -u)" != 0 ] && ! as_root=$(command -v sudo); then
        echo "setup: ask an administrator to run: apt-get install$missing" >&2
        exit 1
    fi
    echo "setup: installing$missing"
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

install_nvcc() {
    for nvcc in "${NVCC:-nvcc}" /usr/local/cuda/bin/nvcc .toolchain/bin/nvcc; do
        command -v "$nvcc" >/dev/null && return
    done
    for conda in micromamba mamba conda; do
        if command -v $conda >/dev/null; then
            echo "setup: installing nvcc from conda-forge into .toolchain/"
            # shellcheck disable=SC2086 # a list of words
            $conda create -q -y -p "$PWD/.toolchain" --override-channels -c conda-forge $cuda_packages
            return
        fi
    done
    cat >&2 <<END
setup: \`make\` will now build Warpmill, but the examples and tests need nvcc (and no GPU). Either
  - put micromamba, mamba or conda on PATH and run \`make setup\` again, which then runs
      micromamba create -p .toolchain -c conda-forge $cuda_packages
  - or install NVIDIA's CUDA toolkit 13, and put nvcc on PATH or give make NVCC=/path/to/nvcc.
END
    exit 1
}

install_packages
# The OpenCL C library's package is named after the version of clang that reads it.
if command -v clang >/dev/null; then
    packages=libclc-$(clang -dumpversion | cut -d. -f1)
    install_packages
fi
install_nvcc
