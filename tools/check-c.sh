#!/usr/bin/env bash
# Compiles csrc/ with warnings as errors, under GCC and Clang, for x86-64 and aarch64.
set -euo pipefail
flags="-std=c11 -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror -c -o /dev/null"
builds=("aarch64-linux-gnu-gcc" "clang --target=aarch64-linux-gnu")
for compiler in gcc clang; do
    builds+=("$compiler" "$compiler -mavx2 -mfma" "$compiler -mavx512f -mavx512dq -mavx512vl -mfma")
done
for build in "${builds[@]}"; do
    for source in csrc/*.c; do
        for bits in 32 64; do
            case $bits$source in 32*/activation.c | 32*/elm.c | 32*/firefly.c | 32*/best_path.c | 32*/vmd_nodes.c) continue ;; esac
            echo "$build $flags -DRF_TARGET=baseline -DRF_BITS=$bits $source"
        done
    done
done | xargs -P "$(nproc)" -L 1 env
echo "csrc compiles without warnings in ${#builds[@]} configurations"
