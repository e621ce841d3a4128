//! Names every variant of the product's kernels.

use super::direct::dots::Dots;
use super::direct::shallow::Shallow;
use super::direct::thin::Thin;
use super::gather::Gather;
use super::groups;
use super::hopper::{Fetch, Pack, Pipeline, Remainder, Scheme};
use super::lines::Lines;
use super::members::Members;
use super::portable::{Grouped, Tiled, widened};
use super::product::{Structure, Types};
use super::schedule::Tile;
use super::small::Small;
use crate::catalogue::Catalogue;
use crate::operand::Form;
use anyblas_core::{Precision, ScalarType, check_mix};
use anyblas_kernel::Architecture;
use itertools::iproduct;

const ORIENTATIONS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

const FETCHES: [(Fetch, &str); 4] = [
    (Fetch::Boxes, ""),
    (Fetch::Elements, "_unaligned"),
    (Fetch::Split { aligned: true }, "_split"),
    (Fetch::Split { aligned: false }, "_split_unaligned"),
];

/// Each input's contiguous direction: `d` for the depth, `r` for its rows.
fn orientation(along_depth: [bool; 2]) -> String {
    along_depth.into_iter().map(|along| if along { 'd' } else { 'r' }).collect()
}

/// Every combination of types and structure that a job can have.
pub fn all_types() -> impl Iterator<Item = Types> {
    use Structure::*;
    let scalars = || ScalarType::COMMON.into_iter().chain(ScalarType::QUANTIZED);
    let mixes = iproduct!(scalars(), scalars(), scalars()).filter(|&(a, b, c)| check_mix("", [a, b, c]).is_ok());
    let mixes: Vec<_> = mixes.collect();
    iproduct!([None, Input, Output, Fused, Patches(0), Patches(1)], mixes)
        .map(|(structure, (input, right, output))| Types { input, right, output, structure })
        .filter(|&Types { input, output, structure, .. }| match structure {
            Fused => true,
            None => !Types::is_always_fused(input, output),
            Input | Output => !Types::is_always_fused(input, output) && !input.is_integer(),
            Patches(_) => input == output,
        })
}

fn describe(types: Types) -> String {
    let structure = match types.structure {
        Structure::None => "general",
        Structure::Input => "structured_input",
        Structure::Output => "structured_output",
        Structure::Fused => "fused",
        Structure::Patches(0) => "left_patches",
        Structure::Patches(_) => "right_patches",
    };
    let right = if types.right == types.input { String::new() } else { format!("_{}", types.right) };
    format!("{}{right}-{}-{structure}", types.input, types.output)
}

fn describe_tiled(types: Types, tile: Tile) -> String {
    format!("{}-{}x{}x{}", describe(types), tile.rows, tile.columns, tile.depth)
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for types in all_types() {
        if Small::takes(types) {
            Small::PATCHES.into_iter().for_each(|(run, width)| {
                catalogue.add(format!("small-{}-{run}x{width}", describe(types)), Small { types, run, width })
            });
        }
        list_direct(catalogue, types);
        list_portable(catalogue, widened(types));
        if catalogue.target.architecture == Architecture::Sm(90) && !matches!(types.structure, Structure::Patches(_)) {
            list_hopper(catalogue, types);
            list_lines(catalogue, types);
            for kernel in Members::variants(types) {
                catalogue.add(
                    format!("members-{}-{}_blocks", describe_tiled(types, kernel.tile()), kernel.resident),
                    kernel,
                );
            }
        }
    }
}

fn list_gathers(catalogue: &mut Catalogue, types: Types, tile: Tile) {
    for kernel in Gather::variants(tile, types) {
        catalogue.add(format!("gather-{}-{}_slices", describe_tiled(types, tile), kernel.in_flight), kernel);
    }
}

fn list_direct(catalogue: &mut Catalogue, types: Types) {
    for kernel in Dots::variants(types) {
        let kind = if kernel.symmetrize { "-symmetrized" } else { "" };
        catalogue.add(format!("dots-{}{kind}", describe(types)), kernel);
    }
    for kernel in Shallow::variants(types) {
        let kind = if kernel.symmetrize {
            "-symmetrized"
        } else if kernel.broad {
            "-broad"
        } else {
            ""
        };
        catalogue.add(format!("shallow-{}{kind}", describe(types)), kernel);
    }
    for (along_depth, order) in [(true, 'd'), (false, 'r')] {
        for kernel in Thin::variants(catalogue.target, types, along_depth) {
            let name = describe_tiled(types, kernel.tile());
            catalogue.add(format!("thin-{name}-{order}"), kernel);
            list_gathers(catalogue, types, kernel.tile());
        }
    }
}

fn list_lines(catalogue: &mut Catalogue, types: Types) {
    for kernel in ORIENTATIONS.into_iter().flat_map(|along_depth| Lines::variants(types, along_depth)) {
        let name = describe_tiled(types, kernel.tile());
        let kind = if kernel.symmetrize { "-symmetrized" } else { "" };
        let kind = kernel.triangle.map_or(kind, |side| ["-left_triangle", "-right_triangle"][side]);
        catalogue.add(format!("lines-{name}-{}{kind}", orientation(kernel.along_depth)), kernel);
        if kernel.may_gather() {
            list_gathers(catalogue, types, kernel.tile());
        }
    }
}

fn list_portable(catalogue: &mut Catalogue, types: Types) {
    for (along_depth, cores_allowed) in iproduct!(ORIENTATIONS, [true, false]) {
        for kernel in Tiled::variants(catalogue.target, types, along_depth, cores_allowed) {
            let (tile, name) = (kernel.tile, describe_tiled(types, kernel.tile));
            let feed = match (kernel.feed.is_regular(), kernel.matrix_cores) {
                (false, true) => "any",
                (false, false) => "any_plain",
                _ => "regular",
            };
            let order = orientation(kernel.along_depth);
            catalogue.add(format!("tiled-{name}-{order}-{feed}"), kernel);
            list_gathers(catalogue, types, tile);
            if groups::suits(&kernel) {
                catalogue.add(format!("grouped-{name}-{order}-{feed}"), Grouped(kernel));
            }
        }
    }
}

fn list_hopper(catalogue: &mut Catalogue, types: Types) {
    for scheme in Precision::ALL.into_iter().filter_map(|precision| Scheme::choose(types.input, precision)) {
        let (planes, real) = (scheme.planes(), !types.input.is_complex());
        let structured = types.input_form();
        let general = Form { structured: false, ..structured };
        for pack in [[structured, general], [general, structured]].map(|forms| Pack::new(forms, scheme)) {
            catalogue.add(pack.name(), pack);
        }
        let shapes = Pipeline::shapes(types.with_general_inputs(), scheme, Fetch::Boxes, [false; 2], false);
        for pipeline in shapes.filter(|pipeline| pipeline.is_guarded()) {
            let fits = |kernel: &Tiled| !kernel.feed.is_regular() && Remainder::fits(kernel.tile, pipeline.tile());
            if let Some(kernel) = Tiled::variants(catalogue.target, types, [false; 2], true).find(fits) {
                let kind = if scheme.is_scaled() { "gaps" } else { "whole" };
                let name = format!("remainder-{}-{kind}", describe_tiled(types, kernel.tile));
                catalogue.add(name, Remainder::new(kernel, scheme));
            }
        }
        let fetches = FETCHES.into_iter().filter(|(fetch, _)| match fetch {
            Fetch::Boxes => true,
            _ if !real || types.structure == Structure::Input => false,
            Fetch::Elements => scheme.is_double(),
            Fetch::Split { .. } => scheme == Scheme::Exact,
        });
        for ((fetch, word), transposed, bulk_store) in iproduct!(fetches, ORIENTATIONS, [true, false]) {
            let bulk_store = bulk_store && (real && !types.has_triangle() || types.structure == Structure::None);
            let transposed =
                transposed.map(|transposed| transposed && (scheme.can_transpose() || fetch != Fetch::Boxes));
            for kernel in Pipeline::shapes(types, scheme, fetch, transposed, bulk_store) {
                let (name, order) =
                    (describe_tiled(types, kernel.tile()), orientation(transposed.map(|transposed| !transposed)));
                let store = if bulk_store { "bulk" } else { "elementwise" };
                catalogue.add(format!("hopper-{name}-{order}-{planes}_planes{word}-{store}"), kernel);
                list_gathers(catalogue, types, kernel.tile());
            }
        }
    }
}
