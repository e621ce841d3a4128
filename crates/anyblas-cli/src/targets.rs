//! `anyblas isa` and `anyblas devices --target`: what a GPU target can do, and the code that it is given.

use crate::output;
use anyblas::kernel::{Binary, Gpu, Sample, Target, compile};
use anyblas::{DeviceName, ErrorKind, LibraryKernel, Result, library_kernels};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// A library kernel, or an operation such as add-fp16x2 or mma-fp16-fp32-16x16x16 [default: list them]
    kernel: Option<String>,
    /// An architecture, such as sm_90, gfx90a or vulkan, or a device that is present, such as vulkan:0
    #[arg(long)]
    target: String,
    /// Print the generated CUDA or HIP source in place of the disassembly
    #[arg(long)]
    source: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The target of an architecture, else of a device.
fn find(name: &str) -> Result<Target> {
    name.parse().or_else(|unknown| Ok(Gpu::open(name.parse::<DeviceName>().map_err(|_| unknown)?)?.target().clone()))
}

fn to_json(target: &Target) -> Value {
    json!({
        "architecture": target.to_string(),
        "family": target.family().to_string(),
        "wave_size": target.wave_size,
        "shared_bytes": target.shared_bytes,
        "has_f64": target.has_f64,
        "has_f32_matrices": target.has_f32_matrices(),
        "has_f64_matrices": target.has_f64_matrices(),
        "matrix_combinations": target.matrix_combinations(),
    })
}

/// Prints the properties of a target.
pub fn describe(name: &str, as_json: bool) -> Result {
    let target = find(name)?;
    if as_json {
        return output::print_json(&to_json(&target));
    }
    let yes = |is: bool| if is { "yes" } else { "no" };
    output::print(format_args!("{target} ({}), with waves of {} lanes", target.family(), target.wave_size))?;
    output::print(format_args!(
        "f32 matrices: {}, f64 matrices: {}\n",
        yes(target.has_f32_matrices()),
        yes(target.has_f64_matrices())
    ))?;
    let rows = target.matrix_combinations().into_iter().map(|tile| {
        let types = [tile.atype, tile.btype, tile.ctype, tile.dtype].map(|kind| kind.to_string());
        types.into_iter().chain([tile.msize, tile.nsize, tile.ksize].map(|side| side.to_string()))
    });
    let mut table = output::table(&["atype", "btype", "ctype", "dtype", "msize", "nsize", "ksize"]);
    output::print(if table.add_rows(rows).is_empty() {
        "It has no matrix instructions.".into()
    } else {
        table.trim_fmt()
    })
}

/// The names of the library's kernels, and those of the operations.
fn names(target: &Target, kernels: &[LibraryKernel]) -> [Vec<String>; 2] {
    [
        kernels.iter().map(|kernel| kernel.name.clone()).collect(),
        Sample::all(target).iter().map(Sample::to_string).collect(),
    ]
}

fn build(name: &str, target: &Target, kernels: &[LibraryKernel]) -> Result<Binary> {
    let lower = name.trim().to_lowercase();
    match (kernels.iter().find(|kernel| kernel.name.eq_ignore_ascii_case(&lower)), lower.parse::<Sample>()) {
        (Some(kernel), _) => kernel.compile(),
        (_, Ok(operation)) => compile(&operation, target),
        _ => {
            let nearest = crate::nearest(&lower, names(target, kernels).concat());
            let advice = format_args!("`anyblas isa --target {target}` lists them all");
            Err(ErrorKind::Invalid.error(format_args!("unknown kernel {name:?}: did you mean {nearest}? {advice}")))
        }
    }
}

/// Prints the code of a kernel, or lists the kernels.
pub fn disassemble(options: &Options) -> Result {
    let target = find(&options.target)?;
    let kernels = library_kernels(&target);
    let Some(name) = &options.kernel else {
        return match names(&target, &kernels) {
            [kernels, operations] if options.json => {
                output::print_json(&json!({"kernels": kernels, "operations": operations}))
            }
            names => output::print(names.concat().join("\n")),
        };
    };
    let binary = build(name, &target, &kernels)?;
    if options.source && binary.source.is_empty() {
        return Err(ErrorKind::Invalid.error("Vulkan kernels have no source: they are generated as SPIR-V"));
    }
    let (field, code) =
        if options.source { ("source", binary.source.clone()) } else { ("disassembly", binary.disassemble()?) };
    if options.json {
        output::print_json(&json!({
            "kernel": name,
            "target": target.to_string(),
            "threads": binary.block.threads,
            "registers": binary.registers(),
            "spill_bytes": binary.spill_bytes(),
            "shared_bytes": binary.shared_bytes,
            field: code,
        }))
    } else {
        output::print(code)
    }
}
