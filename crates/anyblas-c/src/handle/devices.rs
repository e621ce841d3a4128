//! Counting and describing devices.

use super::{Answer, Handle, Status, answer, enumerated, with_handle};
use anyblas::{Inventory, Properties};
use std::ffi::c_int;

/// `anyblasDeviceProperties_t`.
#[repr(C)]
struct Description {
    name: [u8; 32],
    model: [u8; 256],
    architecture: [u8; 64],
    memory: u64,
    processors: c_int,
    software: c_int,
    has_double: c_int,
    keeps_subnormals: c_int,
}

/// As much of the text as fits before a zero.
fn field<const N: usize>(text: &str) -> [u8; N] {
    let (mut field, len) = ([0; N], text.floor_char_boundary(N - 1));
    field[..len].copy_from_slice(&text.as_bytes()[..len]);
    field
}

impl From<&Properties> for Description {
    fn from(device: &Properties) -> Self {
        Self {
            name: field(&device.name.to_string()),
            model: field(&device.model),
            architecture: field(&device.architecture),
            memory: device.memory.unwrap_or(0),
            processors: device.processors.unwrap_or(0) as c_int,
            software: device.software.into(),
            has_double: device.has_f64.into(),
            keeps_subnormals: device.keeps_f32_subnormals.into(),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn anyblasGetDeviceCount(count: Answer<c_int>) -> Status {
    Status::of("anyblasGetDeviceCount", || answer("count", count, || Ok(Inventory::take()?.devices.len() as c_int)))
}

#[unsafe(no_mangle)]
extern "C" fn anyblasGetDeviceProperties(properties: Answer<Description>, index: c_int) -> Status {
    Status::of("anyblasGetDeviceProperties", || {
        let devices = Inventory::take()?.devices;
        answer("properties", properties, || Ok(enumerated("index", index, &Vec::from_iter(&devices))?.into()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn anyblasGetProperties(handle: Option<&Handle>, properties: Answer<Description>) -> Status {
    with_handle("anyblasGetProperties", handle, |handle| {
        answer("properties", properties, || Ok((&handle.home.properties()).into()))
    })
}
