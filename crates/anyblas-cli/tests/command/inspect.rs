//! `anyblas devices` and `anyblas isa`.

use super::*;

#[test]
fn each_back_end_has_a_device_or_a_reason() {
    let report = json(&mut anyblas("devices"), 0);
    assert_eq!(report["devices"][0]["name"], "cpu");
    for backend in ["cuda", "hip", "vulkan"] {
        let listed = list(&report["devices"]).iter().any(|device| device["name"] == format!("{backend}:0"));
        let explained = list(&report["unavailable"]).iter().any(|it| it["backend"] == backend && it["reason"] != "");
        assert!(listed != explained, "{backend} in {report:#}");
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_named_target_lists_its_matrix_combinations() {
    let target = json(&mut anyblas("devices --target gfx90a"), 0);
    assert!(target["wave_size"] == 64 && target["has_f32_matrices"] == true, "{target:#}");
    let f64_product = serde_json::json!({
        "max_msize": 0, "max_nsize": 0, "max_ksize": 0, "msize": 16, "nsize": 16, "ksize": 4,
        "atype": "fp64", "btype": "fp64", "ctype": "fp64", "dtype": "fp64",
    });
    let combinations = list(&target["matrix_combinations"]);
    assert!(combinations.len() == 7 && combinations.contains(&f64_product), "{target:#}");
    assert_has(&text(&mut anyblas("devices --target pentium"), 2), &["pentium"]);
}

#[cfg(feature = "gpu")]
#[test]
fn an_operation_is_disassembled_for_a_named_target() {
    assert_has(&text(&mut anyblas("isa --target gfx90a add-fp16x2"), 0), &["v_pk_add_f16"]);
    assert_has(
        json(&mut anyblas("isa --target sm_90 mma-fp16-fp32-16x16x16"), 0)["disassembly"].as_str().unwrap(),
        &["HMMA"],
    );
    assert_has(&text(&mut anyblas("isa --target sm_90 ad-fp16x2"), 2), &["did you mean add-fp16x2?"]);
}

#[cfg(feature = "gpu")]
#[test]
fn a_listed_library_kernel_is_disassembled() {
    let listing = json(&mut anyblas("isa --target vulkan"), 0);
    let kernel = listing["kernels"][0].as_str().unwrap();
    assert_has(&text(anyblas("isa --target vulkan").arg(kernel), 0), &["OpEntryPoint"]);
}
