//! Exports the command's `xerbla_`, so that a BLAS that it loads reports invalid arguments to it.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,--undefined=xerbla_,--export-dynamic-symbol=xerbla_");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
