#!/usr/bin/env bash
# Installs what the tests need, then runs every lint and every test. No GPU is needed. `--full` adds the wide sweeps.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1-}" in
    "") unset ANYBLAS_FULL ;;
    --full) export ANYBLAS_FULL=1 ;;
    *) echo "usage: scripts/test.sh [--full]" >&2 && exit 2 ;;
esac

step() { printf '\n== %s (after %d s)\n' "$1" "$SECONDS"; }

step "Tools"
source scripts/tools.sh

step "Lints"
cargo fmt --all --check
ruff check .
ruff format --check .
mypy
cargo clippy --release --locked --workspace --all-targets -- -D warnings
cargo clippy --release --locked --no-default-features -p anyblas -p anyblas-cli -p anyblas-c -- -D warnings
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --release --no-default-features --manifest-path fuzz/Cargo.toml --target-dir target/fuzz -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --release --locked --no-deps --no-default-features -p anyblas -p anyblas-core

# One build of everything, since the tests' own dependencies would otherwise make the kernel compiler build twice.
step "Build"
cargo build --release --locked --workspace --all-targets

step "Tests"
cargo test --release --locked --workspace --no-fail-fast

step "AMD's lane layouts"
# The listing is AMD's, and no part of the repository. CI has it, so there its absence is a failure.
export AMD_LANES=${AMD_LANES:-$PWD/../shared/amd-lanes.csv}
if [ -e "$AMD_LANES" ] || [ -n "${CI-}" ]; then
    cargo test --release --locked --workspace --tests -- --ignored amd_layouts 2>&1 | grep -A 3 amd_layouts
else
    echo "SKIPPED: $AMD_LANES is missing"
fi

step "Conformance with each instruction set"
for cap in avx2 portable; do
    ANYBLAS_CPU=$cap target/release/anyblas test --device cpu ${ANYBLAS_FULL:+--full}
done

step "Conformance on Vulkan in software"
target/release/anyblas test --device vulkan ${ANYBLAS_FULL:+--full}

step "Vulkan with waves of four lanes"
LP_NATIVE_VECTOR_WIDTH=128 target/release/anyblas test --device vulkan chemv strsv sgemm

step "Examples"
for example in rank_one_update matrix_combinations; do
    ANYBLAS_DEVICE=vulkan "target/release/examples/$example"
done

step "Views of other crates' matrices"
# Unoptimised, since these features would make the release build of the kernel compiler start again.
cargo test --locked -p anyblas --no-default-features --features faer,nalgebra,ndarray --test foreign \
    --config profile.dev.package.anyblas-cpu.opt-level=0 --config profile.dev.debug=false

step "The wheel"
scripts/test_wheel.sh

step "Vulkan without matrix instructions"
export VK_DRIVER_FILES=$PLAIN_VULKAN_DRIVER
target/release/anyblas test --device vulkan sgemm hgemm
ANYBLAS_DEVICE=vulkan target/release/examples/fragment_gemm

if [ -n "${ANYBLAS_FULL-}" ]; then
    step "Packages"
    scripts/test_packages.sh
fi

step "Done"
