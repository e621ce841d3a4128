#!/usr/bin/env bash
# Uses the committed crates as a newcomer would, outside the checkout, and checks that they compile for other systems.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$root/target/packages CARGO_PROFILE_DEV_DEBUG=false
from_git=(--git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)")

cd "$work"
# With the GPUs, and with the latest dependencies that the manifests allow. Optimising them would only take longer.
cargo install "${from_git[@]}" --root . anyblas-cli --debug \
    --config profile.dev.package.anyblas-cpu.opt-level=0 --config profile.dev.package.anyblas-cli.opt-level=0
for device in cpu vulkan; do
    bin/anyblas test --device $device sgemm --case 100
done

cargo new --vcs none newcomer
cd newcomer
cargo add "${from_git[@]}" --no-default-features anyblas
cargo add "${from_git[@]}" anyblas-src
cargo add ndarray --features blas
# The README's first Rust example, and ndarray with no other BLAS and no C compiler.
awk '/^```/ && inside { exit } inside; /^```rust/ { inside = 1 }' "$root/README.md" > src/main.rs
mkdir src/bin
cat > src/bin/provided.rs <<'END'
use anyblas_src as _;

fn main() {
    let a = ndarray::Array2::<f32>::ones((50, 50));
    assert_eq!(a.dot(&a), &a * 50.0);
}
END
CC=false cargo run --release --bin newcomer
CC=false cargo run --release --bin provided
ANYBLAS_LOG=1 "$CARGO_TARGET_DIR/release/provided" 2>&1 | grep "matmul f32 50x50x50"
cargo add "${from_git[@]}" --default-features anyblas
ANYBLAS_DEVICE=vulkan cargo run --bin newcomer

cd "$root"
# Each set of features compiles the kernel compiler anew. The GPU crates are built anyway, and the Python module turns
# the feature on in those above them. Cargo would take the crates of an earlier run in the same folder for these.
cargo package --locked --workspace --no-default-features --target-dir "$work/packaged"
for target in x86_64-pc-windows-gnu aarch64-apple-darwin; do
    rustup target add "$target"
    cargo check --locked --target "$target" -p anyblas-cli -p anyblas-src -p libanyblas
done
