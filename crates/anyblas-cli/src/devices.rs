//! `anyblas devices`: each device with its properties, and each back end that is unavailable with the reason.

use crate::output;
use anyblas::{Inventory, Properties, Result};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Describe an architecture, such as sm_90 or gfx90a, or a GPU that is present, with its matrix instructions
    #[cfg(feature = "gpu")]
    #[arg(long)]
    target: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn to_json(device: &Properties) -> Value {
    json!({
        "name": device.name.to_string(),
        "model": device.model,
        "architecture": device.architecture,
        "processors": device.processors,
        "memory_bytes": device.memory,
        "software": device.software,
        "has_f64": device.has_f64,
        "keeps_f32_subnormals": device.keeps_f32_subnormals,
        "keeps_f64_subnormals": device.keeps_f64_subnormals,
    })
}

fn row(device: &Properties) -> [String; 6] {
    let notes = [
        (device.software, "software, never the default"),
        (!device.has_f64, "no f64"),
        (!device.keeps_f32_subnormals, "may flush f32 subnormals"),
        (device.has_f64 && !device.keeps_f64_subnormals, "may flush f64 subnormals"),
    ];
    [
        device.name.to_string(),
        device.model.clone(),
        device.architecture.clone(),
        device.processors.map_or(String::new(), |count| count.to_string()),
        device.memory.map_or(String::new(), |bytes| indicatif::HumanBytes(bytes).to_string()),
        notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect::<Vec<_>>().join("; "),
    ]
}

pub fn run(options: &Options) -> Result {
    #[cfg(feature = "gpu")]
    if let Some(target) = &options.target {
        return crate::targets::describe(target, options.json);
    }
    let Inventory { devices, unavailable } = Inventory::take()?;
    if options.json {
        let reasons =
            unavailable.iter().map(|(name, why)| json!({"backend": name.to_string(), "reason": why.to_string()}));
        let devices: Value = devices.iter().map(to_json).collect();
        return output::print_json(&json!({"devices": devices, "unavailable": reasons.collect::<Value>()}));
    }
    let mut table = output::table(&["device", "model", "architecture", "processors", "memory", "notes"]);
    output::print(table.add_rows(devices.iter().map(row)).trim_fmt())?;
    unavailable
        .iter()
        .try_for_each(|(backend, reason)| output::print(format_args!("\n{backend} is unavailable: {reason}")))
}
