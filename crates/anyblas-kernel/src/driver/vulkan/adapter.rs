//! Finds Vulkan's devices, and what each of them offers.

use super::{Vulkan, check};
use crate::driver::{Adapter, Driver};
use crate::{Architecture, CooperativeMatrix, FloatControls, Properties, Target, fork};
use anyblas_core::{Backend, DeviceName, ErrorKind, Result};
use ash::{amd, khr, nv, vk};
use rspirv::spirv::Capability;
use std::ffi::{CStr, c_void};

const ADVICE: &str = "install the GPU's Vulkan 1.3 driver, or Mesa's lavapipe to run in software \
    (Debian's mesa-vulkan-drivers and libvulkan1)";
const BFLOAT16: &CStr = c"VK_KHR_shader_bfloat16";
const FLOAT8: &CStr = c"VK_EXT_shader_float8";

/// The features of an extension that is newer than `ash`. They all have this form.
#[repr(C)]
struct NewFeatures<const N: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    flags: [vk::Bool32; N],
}

impl<const N: usize> NewFeatures<N> {
    fn new(s_type: i32) -> Self {
        Self { s_type: vk::StructureType::from_raw(s_type), p_next: std::ptr::null_mut(), flags: [vk::FALSE; N] }
    }
}

// SAFETY: it starts with the type and link of every Vulkan structure, and is used only with its extension.
unsafe impl<const N: usize> vk::ExtendsPhysicalDeviceFeatures2 for NewFeatures<N> {}

/// What the rest of the back end needs to know of a device.
#[derive(Clone)]
pub(super) struct Card {
    pub instance: &'static ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub queue_family: u32,
    pub limits: Limits,
    /// Optional number types that the device does not have.
    pub lacks: Vec<Capability>,
    extensions: Vec<&'static CStr>,
    driver: vk::DriverId,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub threads: u32,
    /// Whether the driver could choose another wave size than the target's, and can be told not to.
    pub can_fix_wave_size: bool,
    pub nanoseconds_per_tick: f64,
    pub timestamp_bits: u32,
}

pub(in crate::driver) fn adapters() -> Result<Vec<Adapter>> {
    let unavailable = |cause: &str| ErrorKind::Unavailable.error(format_args!("{cause}: {ADVICE}"));
    // SAFETY: this is the system's Vulkan loader, and it is never unloaded.
    let entry = unsafe { ash::Entry::load() }.map_err(|_| unavailable("Vulkan's loader (libvulkan) was not found"))?;
    let entry: &_ = Box::leak(Box::new(entry));
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    // SAFETY: `application` outlives the call.
    let instance =
        unsafe { entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None) };
    let instance = instance.map_err(|error| unavailable(&format!("no Vulkan driver started ({error:?})")))?;
    let instance: &_ = Box::leak(Box::new(instance));

    // SAFETY: the instance is never destroyed.
    let handles = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
    let mut found: Vec<_> = handles.into_iter().filter_map(|handle| inspect(entry, instance, handle)).collect();
    if found.is_empty() {
        return Err(unavailable("no device has Vulkan 1.3 with 64-bit integers"));
    }
    found.sort_by_key(|(kind, ..)| {
        (*kind == vk::PhysicalDeviceType::CPU, *kind != vk::PhysicalDeviceType::DISCRETE_GPU)
    });
    let adapter = |(index, (_, card, mut properties)): (u32, (_, Card, Properties))| {
        properties.name.index = index;
        let open = move || -> Result<Box<dyn Driver>> { Ok(Box::new(Vulkan::open(card.clone())?)) };
        Adapter { properties, open: Box::new(open) }
    };
    Ok((0..).zip(found).map(adapter).collect())
}

/// Describes a device, unless our kernels cannot run on it.
fn inspect(
    entry: &ash::Entry,
    instance: &'static ash::Instance,
    handle: vk::PhysicalDevice,
) -> Option<(vk::PhysicalDeviceType, Card, Properties)> {
    // SAFETY: the handle is this instance's.
    let (core, offered, families, memory) = unsafe {
        (
            instance.get_physical_device_properties(handle),
            instance.enumerate_device_extension_properties(handle).ok()?,
            instance.get_physical_device_queue_family_properties(handle),
            instance.get_physical_device_memory_properties(handle),
        )
    };
    let offers = |name: &CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
    let (queue_family, family) =
        (0..).zip(families).find(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
    if core.api_version < vk::API_VERSION_1_3 {
        return None;
    }

    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
    let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
    let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
    if offers(nv::shader_sm_builtins::NAME) {
        all = all.push_next(&mut nvidia);
    }
    if offers(amd::shader_core_properties2::NAME) {
        all = all.push_next(&mut amd);
    }
    // SAFETY: the device has the version or extension of each structure in the chain.
    unsafe { instance.get_physical_device_properties2(handle, &mut all) };

    let mut card = Card {
        instance,
        handle,
        queue_family,
        limits: Limits {
            threads: core.limits.max_compute_work_group_invocations.min(core.limits.max_compute_work_group_size[0]),
            can_fix_wave_size: v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE),
            nanoseconds_per_tick: core.limits.timestamp_period.into(),
            timestamp_bits: family.timestamp_valid_bits,
        },
        lacks: Vec::new(),
        extensions: [khr::cooperative_matrix::NAME, BFLOAT16, FLOAT8].into_iter().filter(|name| offers(name)).collect(),
        driver: v12.driver_id,
    };
    card.guard_against_children();
    card.lacks = card.with_features(|_| ()).1;
    if card.lacks.contains(&Capability::Int64) {
        return None;
    }

    let float_controls = float_controls(&v12);
    let target = Target {
        wave_size: v11.subgroup_size,
        has_f64: !card.lacks.contains(&Capability::Float64),
        keeps_f32_subnormals: float_controls.subnormals.contains(&32),
        speculates_loads: core.device_type == vk::PhysicalDeviceType::CPU,
        shared_bytes: core.limits.max_compute_shared_memory_size,
        cooperative_matrices: card.cooperative_matrices(entry),
        float_controls,
        ..Target::new(Architecture::Vulkan)
    };
    let heaps = memory.memory_heaps_as_slice().iter();
    let memory_bytes =
        heaps.filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)).map(|it| it.size).max()?;
    let text = |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned();
    let properties = Properties {
        name: DeviceName { backend: Backend::Vulkan, index: 0 },
        model: text(core.device_name_as_c_str()),
        driver: format!("{} {}", text(v12.driver_name_as_c_str()), text(v12.driver_info_as_c_str())),
        software: core.device_type == vk::PhysicalDeviceType::CPU,
        memory_bytes,
        max_allocation_bytes: memory_bytes.min(v11.max_memory_allocation_size).min(v13.max_buffer_size),
        multiprocessors: [nvidia.shader_sm_count, amd.active_compute_unit_count].into_iter().find(|&count| count > 0),
        cache_bytes: None,
        max_grid: core.limits.max_compute_work_group_count,
        target,
    };
    Some((core.device_type, card, properties))
}

fn float_controls(it: &vk::PhysicalDeviceVulkan12Properties<'_>) -> FloatControls {
    use vk::ShaderFloatControlsIndependence as Independence;
    // Widths that the driver ties together must all be asked for, or none of them.
    let widths = |offered: [vk::Bool32; 3], independence| {
        let [half, single, double] = offered.map(|flag| flag == vk::TRUE);
        let usable = match independence {
            Independence::ALL => [half, single, double],
            Independence::TYPE_32_ONLY => [half && double, single, half && double],
            _ => [half && single && double; 3],
        };
        [16, 32, 64].into_iter().zip(usable).filter_map(|(width, usable)| usable.then_some(width)).collect()
    };
    let special_values = [
        it.shader_signed_zero_inf_nan_preserve_float16,
        it.shader_signed_zero_inf_nan_preserve_float32,
        it.shader_signed_zero_inf_nan_preserve_float64,
    ];
    let subnormals =
        [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64];
    let nearest_even =
        [it.shader_rounding_mode_rte_float16, it.shader_rounding_mode_rte_float32, it.shader_rounding_mode_rte_float64];
    FloatControls {
        special_values: widths(special_values, Independence::ALL),
        subnormals: widths(subnormals, it.denorm_behavior_independence),
        nearest_even: widths(nearest_even, it.rounding_mode_independence),
    }
}

impl Card {
    /// NVIDIA's exit handler destroys every device, and does not ask which process it is in.
    fn guard_against_children(&self) {
        if self.driver == vk::DriverId::NVIDIA_PROPRIETARY {
            fork::skip_exit_handlers_so_far();
        }
    }

    /// Calls `action` with the chain of features to enable. Also returns the capabilities that the device lacks.
    fn with_features<T>(&self, action: impl FnOnce(&mut vk::PhysicalDeviceFeatures2<'_>) -> T) -> (T, Vec<Capability>) {
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default();
        // The type, its dot product and its matrices; and the type and its matrices.
        let (mut bfloat16, mut float8) = (NewFeatures::<3>::new(1_000_141_000), NewFeatures::<2>::new(1_000_567_000));
        let mut all =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); _] =
            [(khr::cooperative_matrix::NAME, &mut matrices), (BFLOAT16, &mut bfloat16), (FLOAT8, &mut float8)];
        for (_, features) in optional.into_iter().filter(|(name, _)| self.extensions.contains(name)) {
            all = all.push_next(features);
        }
        // SAFETY: the device has the version or extension of each structure in the chain.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut all) };
        // Checking bounds costs time, and does not cover raw addresses.
        all.features.robust_buffer_access = vk::FALSE;
        let (core, outcome) = (all.features, action(&mut all));
        let capabilities = [
            (Capability::Int8, v12.shader_int8),
            (Capability::Int16, core.shader_int16),
            (Capability::Int64, core.shader_int64),
            (Capability::Int64Atomics, v12.shader_buffer_int64_atomics),
            (Capability::Float16, v12.shader_float16),
            (Capability::Float64, core.shader_float64),
            (Capability::AtomicFloat32AddEXT, vk::FALSE),
            (Capability::AtomicFloat64AddEXT, vk::FALSE),
            (Capability::CooperativeMatrixKHR, matrices.cooperative_matrix),
            (Capability::BFloat16TypeKHR, bfloat16.flags[0]),
            (Capability::BFloat16CooperativeMatrixKHR, bfloat16.flags[2]),
            (Capability::Float8EXT, float8.flags[0]),
            (Capability::Float8CooperativeMatrixEXT, float8.flags[1]),
        ];
        (outcome, capabilities.into_iter().filter(|(_, has)| *has == vk::FALSE).map(|(lacked, _)| lacked).collect())
    }

    fn cooperative_matrices(&self, entry: &ash::Entry) -> Vec<CooperativeMatrix> {
        if self.lacks.contains(&Capability::CooperativeMatrixKHR) {
            return Vec::new();
        }
        let queries = khr::cooperative_matrix::Instance::new(entry, self.instance);
        // SAFETY: the device has the extension.
        let listed = unsafe { queries.get_physical_device_cooperative_matrix_properties(self.handle) };
        let usable = |component: &i32| match *component {
            CooperativeMatrix::BFLOAT16 => !self.lacks.contains(&Capability::BFloat16CooperativeMatrixKHR),
            CooperativeMatrix::FLOAT8_E4M3 | CooperativeMatrix::FLOAT8_E5M2 => {
                !self.lacks.contains(&Capability::Float8CooperativeMatrixEXT)
            }
            _ => true,
        };
        let convert = |it: vk::CooperativeMatrixPropertiesKHR<'_>| {
            let types @ [a, b, c, result] = [it.a_type, it.b_type, it.c_type, it.result_type].map(|it| it.as_raw());
            let saturating = it.saturating_accumulation == vk::TRUE;
            let matrix = CooperativeMatrix { m: it.m_size, n: it.n_size, k: it.k_size, a, b, c, result, saturating };
            (it.scope == vk::ScopeKHR::SUBGROUP && types.iter().all(usable)).then_some(matrix)
        };
        listed.unwrap_or_default().into_iter().filter_map(convert).collect()
    }

    /// A logical device with one queue and every feature.
    pub fn create_device(&self) -> Result<ash::Device> {
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(self.queue_family).queue_priorities(&[1.0])];
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let (device, _) = self.with_features(|features| {
            let request =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            // SAFETY: only what the device offers is enabled, and every structure outlives the call.
            unsafe { self.instance.create_device(self.handle, &request.push_next(features), None) }
        });
        self.guard_against_children();
        check("open the device", device)
    }
}
