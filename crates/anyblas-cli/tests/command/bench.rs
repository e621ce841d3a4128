//! `anyblas bench`. No test depends on how long anything takes.

use super::*;

fn bench(arguments: &str) -> Command {
    anyblas(&format!("bench --time 0 --rounds 1 --no-search {arguments}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn every_routine_is_timed_and_checked_beside_a_peer() {
    let report =
        json(bench("all --type all --shape 37x29x20 --pad 3 --band 5 --batch 3 --increment 2 --peer").arg(netlib()), 0);
    assert_eq!(list(&report["cases"]).len(), anyblas_cli::Routine::all().count());
    assert!(list(&report["cases"]).iter().filter(|case| !case["ratio"].is_null()).count() >= 146);
    for case in list(&report["cases"]) {
        assert!(list(&case["results"]).iter().all(|result| result["correct"] == true), "{case:#}");
    }
}

#[test]
fn rates_and_ratios_follow_from_the_times() {
    let report = json(bench("zgemm ssyrk dspmv --shape 30x20x10 --peer").arg(netlib()), 0);
    let work =
        [("tflops", 8.0 * 6000.0 / 1e12), ("tflops", 2.0 * 465.0 * 20.0 / 1e12), ("gbps", 8.0 * (465.0 + 60.0) / 1e9)];
    let mut product = 1.0;
    for (case, (rate, work)) in list(&report["cases"]).iter().zip(work) {
        let [ours, peer] = [0, 1].map(|index| &case["results"][index]);
        assert!((number(&ours[rate]) * number(&ours["seconds"]) / work - 1.0).abs() < 1e-9, "{case:#}");
        assert!((number(&peer["seconds"]) / number(&ours["seconds"]) / number(&case["ratio"]) - 1.0).abs() < 1e-9);
        product *= number(&case["ratio"]);
    }
    assert!((product.cbrt() / number(&report["mean_ratio"]) - 1.0).abs() < 1e-9);
}

#[test]
fn an_error_shows_even_where_its_bound_passes_the_end_of_the_range() {
    let report = json(&mut bench("hgemv --shape 4x3000000"), 0);
    let error = number(&report["cases"][0]["results"][0]["error"]);
    assert!((1e-5..1e-3).contains(&error), "{error}");
}

#[test]
fn options_multiply_the_cases() {
    let report = json(&mut bench("gemm --type c32,bf16:f32 --shape 8,9x10x11 --trans NN,nt"), 0);
    let cases: Vec<_> = list(&report["cases"])
        .iter()
        .map(|it| format!("{} {} {}", it["routine"], it["options"], it["shape"]))
        .collect();
    assert_eq!((cases.len(), &*cases[0], &*cases[7]), (8, r#""cgemm" "NN" [8,8,8]"#, r#""sbgemm" "NT" [9,10,11]"#));
    assert_eq!(
        list(&json(&mut bench("ztrsm --shape 5 --trans all --side all --uplo all --diag all"), 0)["cases"]).len(),
        24
    );
}

#[test]
fn options_are_read_as_people_type_them() {
    let report = json(&mut bench("gemm --type I8 --shape 3 --trans tn --bias Row"), 0);
    assert!(report["cases"][0]["routine"] == "i8gemm" && report["cases"][0]["options"] == "TN", "{report:#}");
    let report = json(&mut bench("strsm --shape 3 --side Right --uplo l --diag non-unit"), 0);
    assert_eq!(report["cases"][0]["options"], "RLNN");
}

#[test]
fn a_range_of_short_sides_suits_every_routine() {
    let report = json(&mut bench("sgemm sgemm_batch sconv --class large,odd --range 9..20 --batch 2"), 0);
    assert_eq!(list(&report["cases"]).len(), 6);
}

#[test]
fn a_first_call_is_made_in_a_process_of_its_own() {
    let report = json(bench("sgemm --shape 9 --first --peer").arg(netlib()), 0);
    assert!(number(&report["cases"][0]["ratio"]) > 0.0, "{report:#}");
    let report = json(bench("all --type f32 --budget 0 --range 65..99").env("ANYBLAS_NUM_THREADS", "1"), 0);
    assert!(report["first_product"]["results"][0]["correct"] == true && list(&report["cases"]).len() == 1);
}

#[test]
fn random_shapes_follow_the_seed_and_the_ranges() {
    let shapes = |seed| {
        let report = json(&mut bench(&format!("sgemm --random 6 --range 2..4x20..40 --seed {seed}")), 0);
        list(&report["cases"])
            .iter()
            .map(|case| list(&case["shape"]).iter().map(number).collect())
            .collect::<Vec<Vec<_>>>()
    };
    assert!(shapes(1) == shapes(1) && shapes(1) != shapes(2));
    assert!(
        shapes(1).iter().all(|shape| shape[0] <= 4.0 && shape[1..].iter().all(|side| (20.0..=40.0).contains(side)))
    );
}

#[test]
fn random_sides_are_rounded_up_to_a_multiple() {
    let report = json(&mut bench("sgemm --random 3 --range 2..8x17..24 --multiple 8"), 0);
    let shapes: Vec<Vec<_>> =
        list(&report["cases"]).iter().map(|case| list(&case["shape"]).iter().map(number).collect()).collect();
    assert_eq!(shapes, [[8.0, 24.0, 24.0]; 3]);
}

#[test]
fn a_ranking_puts_the_worst_first_and_sums_up_the_targets() {
    let (folder, options) =
        (tempfile::tempdir().unwrap(), "sgemm dsyrk strsv haxpy --class tiny,middling,odd --range 65..99");
    let chart = folder.path().join("chart.svg");
    let report = json(bench(options).arg("--plot").arg(&chart).arg("--peer").arg(netlib()), 0);
    let (ratios, unrated): (Vec<_>, Vec<_>) = list(&report["cases"]).iter().partition(|case| !case["ratio"].is_null());
    assert!(ratios.len() == 9 && ratios.is_sorted_by_key(|case| number(&case["ratio"])), "{report:#}");
    assert!(unrated.iter().copied().eq(&list(&report["cases"])[9..]));
    for case in ratios.iter().filter(|case| case["routine"] == "sgemm") {
        let share = number(&case["results"][0]["tflops"]) / number(&report["ceiling"]["tflops"]["f32"]);
        assert!((share / number(&case["share_of_ceiling"]) - 1.0).abs() < 1e-9, "{case:#}");
        assert!(case["class"] != "odd" || list(&case["shape"]).iter().all(|side| number(side) % 2.0 == 1.0));
    }
    let floor = list(&report["targets"]).iter().find(|target| target["target"] == "every case").unwrap();
    assert!(floor["cases"] == 9 && floor["worst"] == ratios[0]["ratio"], "{floor:#}");
    assert_eq!(floor["met"], number(&floor["worst"]) >= 0.9);
    assert_has(&std::fs::read_to_string(chart).unwrap(), &["<svg", "dsyrk", "libblas.so.3"]);
}

#[test]
fn all_names_every_routine_and_a_budget_ends_the_run() {
    let report = json(&mut bench("all --type f32 --class tiny --budget 0"), 0);
    let routines = json(&mut bench("all --type f32 --shape 2"), 0);
    assert_eq!(
        (list(&report["cases"]).len(), number(&report["left_out"]) as usize + 1),
        (1, list(&routines["cases"]).len())
    );
}

#[test]
fn a_sweep_takes_both_sides_of_each_power_of_two() {
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("chart.svg");
    let report = json(bench("dgemv --sweep 30..130 --plot").arg(&chart), 0);
    let sizes: Vec<_> = list(&report["cases"]).iter().map(|case| number(&case["shape"][0]) as usize).collect();
    assert!(sizes.is_sorted() && [30, 31, 63, 64, 65, 96, 127, 129, 130].iter().all(|size| sizes.contains(size)));
    assert!(report["cliffs"].is_array());
    assert_has(&std::fs::read_to_string(chart).unwrap(), &["dgemv N, GB/s", "anyblas"]);
}

#[test]
fn a_chart_that_cannot_be_drawn_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    for (options, name, cause) in [
        ("--sweep 1..2", "missing/chart.svg", "No such file"),
        ("--sweep 1..2", "", "Is a directory"),
        ("--shape 2", "chart.svg", "no case has a peer"),
    ] {
        let report = text(bench(&format!("sgemm {options} --plot")).arg(folder.path().join(name)), 2);
        assert!(report.starts_with("error: cannot draw") && report.contains(cause), "{report}");
    }
}

#[test]
fn a_run_that_fails_leaves_the_charts_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = ["old.svg", "new.svg"].map(|name| folder.path().join(name));
    std::fs::write(&old, "a chart").unwrap();
    for path in [&old, &new] {
        let report = text(bench("haxpy --shape 2 --peer").arg(netlib()).arg("--plot").arg(path), 2);
        assert_has(&report, &["haxpy", "no case has a peer"]);
    }
    assert!(std::fs::read_to_string(old).unwrap() == "a chart" && !new.exists());
}

#[test]
fn a_fused_product_is_set_against_the_plain_one() {
    let case = &json(&mut bench("sgemm_fused --shape 20 --activation gelu"), 0)["cases"][0];
    let [fused, plain] = [0, 1].map(|index| number(&case["results"][index]["seconds"]));
    assert!((fused / plain / number(&case["fused_cost"]) - 1.0).abs() < 1e-9, "{case:#}");
}

#[test]
fn another_interface_takes_the_place_of_the_rust_api() {
    let folder = tempfile::tempdir().unwrap();
    let report = json(bench("sgemm --shape 65 --interface fortran --library").arg(faulty_library(folder.path())), 1);
    let results = list(&report["cases"][0]["results"]).iter().map(|it| format!("{} {}", it["library"], it["correct"]));
    assert_eq!(results.collect::<Vec<_>>(), [r#""anyblas" false"#, r#""Rust API" true"#]);
}

#[test]
fn skipped_cases_are_counted_and_alone_fail_the_run() {
    let report = text(bench("haxpy --shape 2,3 --interface fortran --library").arg(netlib()), 1);
    assert_has(&report, &["2 of 2 cases were skipped"]);
}

#[test]
fn a_wrong_result_fails_the_run_and_gives_no_ratio() {
    let folder = tempfile::tempdir().unwrap();
    let report = json(bench("sgemm --shape 64,65 --peer").arg(faulty_library(folder.path())), 1);
    let [right, wrong] = [0, 1].map(|index| &report["cases"][index]);
    assert!(right["results"][1]["correct"] == true && !right["ratio"].is_null(), "{right:#}");
    assert!(wrong["results"][1]["correct"] == false && wrong["ratio"].is_null(), "{wrong:#}");
}

#[test]
fn a_peer_that_crashes_is_reported_and_the_run_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let report = json(bench("sswap --shape 4,5 --peer").arg(faulty_library(folder.path())), 1);
    assert_has(&report["cases"][0]["results"][1]["failure"].to_string(), &["crashed", "SIGABRT"]);
    assert_eq!(report["cases"][1]["results"][0]["correct"], true);
}

#[test]
fn a_peer_that_stalls_is_stopped_and_takes_part_in_the_next_case() {
    let folder = tempfile::tempdir().unwrap();
    let report =
        json(threadless(bench("zaxpy --shape 7777,5 --peer"), folder.path()).arg(faulty_library(folder.path())), 1);
    assert_has(&report["cases"][0]["results"][1]["failure"].to_string(), &["stopped", "no answer"]);
    assert_eq!(report["cases"][1]["results"][1]["correct"], true);
}

#[test]
fn an_installed_peer_is_found() {
    let report = text(&mut anyblas("bench dgemm --shape 20 --time 0"), 0);
    assert_has(&report, &["OpenBLAS: ", "TFLOP/s", "geometric mean"]);
}

#[test]
fn a_case_that_cannot_run_is_a_failure() {
    assert_has(&text(&mut bench("sgemm --shape 1000000000000"), 1), &["FAILED", "memory"]);
}

#[test]
fn bad_input_is_named() {
    for (arguments, message) in [
        ("gem", "did you mean"),
        ("gemm --shape 0", "a side is a whole number"),
        ("gemm --shape 1x2x3x4", "at most three sides"),
        ("gemm --type f8", "unknown type \"f8\""),
        ("herk --type f32", "none of those routines has one of those types"),
        ("gemm --trans NN,NX", "expected one or two of N, T, C and R"),
        ("gemm --trans NTN", "expected one or two of N, T, C and R"),
        ("gemm --side up", "expected left or right"),
        ("zherk --trans T", "zherk has no such options"),
        ("sgemm_grouped --batch 4000000000", "a --batch of at most 65536"),
        ("gemm --beta nan", "expected a finite number"),
        ("gemm --interface python", "python -m anyblas bench"),
        ("gemm --range 9..2", "the range is empty"),
        ("axpy --class skinny", "none of those routines has one of those classes"),
        ("gemm --peer Cargo.toml", "Cargo.toml is not a BLAS library"),
    ] {
        assert_has(&text(&mut bench(arguments), 2), &[message]);
    }
}
