//! NVRTC and hipRTC, which have one interface. Each is found at once, but loaded only when a kernel must be compiled.

use crate::driver::cuda_major_version;
use crate::toolkit::{self, Found, functions};
use crate::{Architecture, Target, exit, fork};
use anyblas_core::{Backend, ErrorKind, Result};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::hash::Hash;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};
use std::sync::{LazyLock, OnceLock};

type Program = *mut c_void;
type Texts = *const *const c_char;
type Output<T> = unsafe extern "C" fn(Program, *mut T) -> c_int;

functions! {
    struct Functions {
        version(*mut c_int, *mut c_int) = "nvrtcVersion" | "hiprtcVersion";
        create(*mut Program, *const c_char, *const c_char, c_int, Texts, Texts)
            = "nvrtcCreateProgram" | "hiprtcCreateProgram";
        compile(Program, c_int, Texts) = "nvrtcCompileProgram" | "hiprtcCompileProgram";
        log_size(Program, *mut usize) = "nvrtcGetProgramLogSize" | "hiprtcGetProgramLogSize";
        log(Program, *mut u8) = "nvrtcGetProgramLog" | "hiprtcGetProgramLog";
        code_size(Program, *mut usize) = "nvrtcGetCUBINSize" | "hiprtcGetCodeSize";
        code(Program, *mut u8) = "nvrtcGetCUBIN" | "hiprtcGetCode";
        destroy(*mut Program) = "nvrtcDestroyProgram" | "hiprtcDestroyProgram";
    }
}

impl Functions {
    fn version(&self) -> (c_int, c_int) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both are places for the answer.
        unsafe { (self.version)(&mut major, &mut minor) };
        (major, minor)
    }

    /// The machine code, which is empty after a failure, and the log.
    fn run(&self, source: &str, options: &[String]) -> Result<(Vec<u8>, String)> {
        let text = |text: &str| CString::new(text).map_err(|error| ErrorKind::Compile.error(error));
        let (source, options) = (text(source)?, options.iter().map(|it| text(it)).collect::<Result<Vec<_>>>()?);
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut program = null_mut();
        // SAFETY: the texts outlive the program, and each output has room for the size that was asked for.
        unsafe {
            if (self.create)(&mut program, source.as_ptr(), c"kernel".as_ptr(), 0, null(), null()) != 0 {
                return Err(ErrorKind::Compile.error("the compiler did not start"));
            }
            let output = |size: Output<usize>, get: Output<u8>| {
                let mut len = 0;
                size(program, &mut len);
                // Releases differ on whether a size counts the terminator.
                let mut output = vec![0; len + 1];
                let filled = len > 0 && get(program, output.as_mut_ptr()) == 0;
                output.truncate(if filled { len } else { 0 });
                output
            };
            let compiled = (self.compile)(program, options.len() as c_int, options.as_ptr()) == 0;
            let code = if compiled { output(self.code_size, self.code) } else { Vec::new() };
            let log = String::from_utf8_lossy(&output(self.log_size, self.log)).trim_end_matches(['\0', '\n']).into();
            (self.destroy)(&mut program);
            Ok((code, log))
        }
    }
}

struct Compiler {
    functions: Functions,
    /// The architectures that hipRTC knows. It crashes on any other, where NVRTC gives an error.
    only: Option<Vec<Architecture>>,
}

/// A vendor's run-time compiler.
pub(crate) struct Rtc {
    backend: Backend,
    library: Found,
    loaded: OnceLock<Result<Compiler>>,
}

/// What to install to get an NVRTC of this major version.
fn nvrtc_advice(major: u32) -> String {
    let headers = if major == 12 { "nvcc" } else { "crt" };
    let wheels = format!(r#"pip install "cuda-toolkit[nvrtc,cudart,cccl,{headers}]=={major}.*""#);
    format!("install the CUDA {major} toolkit or NVIDIA's wheels ({wheels}), or set CUDA_PATH to where they are")
}

/// Runs every job on one thread that never ends, as [`toolkit::open_apart`] needs. hipRTC takes turns anyway.
fn on_lasting_thread<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    static JOBS: LazyLock<Sender<Box<dyn FnOnce() + Send>>> = LazyLock::new(|| {
        let (jobs, inbox) = channel::<Box<dyn FnOnce() + Send>>();
        fork::mark_started(Backend::Hip);
        // If it does not start, its inbox is dropped, and with it every job and its reply.
        _ = crate::compile::compiler_thread().spawn(|| inbox.into_iter().for_each(|job| job()));
        jobs
    });
    let (reply, answer) = channel();
    _ = JOBS.send(Box::new(move || _ = reply.send(job())));
    answer.recv().map_err(|_| ErrorKind::OutOfMemory.error("no thread to run hipRTC"))
}

impl Rtc {
    pub fn find(backend: Backend) -> Result<&'static Self> {
        static NVRTC: LazyLock<Result<Rtc>> =
            LazyLock::new(|| Rtc::nvrtc(|| toolkit::roots(Backend::Cuda), cuda_major_version()));
        static HIPRTC: LazyLock<Result<Rtc>> = LazyLock::new(Rtc::hiprtc);
        if backend == Backend::Cuda { &*NVRTC } else { &*HIPRTC }.as_ref().map_err(Clone::clone)
    }

    /// A driver refuses the code of a newer major version, so such an NVRTC is the last choice.
    fn nvrtc<Roots: Iterator<Item = PathBuf>>(roots: impl Fn() -> Roots, driver: Option<u32>) -> Result<Self> {
        let all = || toolkit::libraries(roots(), "libnvrtc").filter(|found| found.major >= 12);
        let found = all().find(|found| driver.is_none_or(|driver| found.major <= driver)).or_else(|| all().next());
        let advice = nvrtc_advice(driver.unwrap_or(13));
        Self::new(
            Backend::Cuda,
            found,
            &format!("NVRTC 12 or later, which compiles the kernels, was not found: {advice}"),
        )
    }

    fn hiprtc() -> Result<Self> {
        let found = toolkit::libraries(toolkit::roots(Backend::Hip), "libhiprtc").find(|found| found.major >= 6);
        let missing = "hipRTC, which compiles the kernels, was not found: install ROCm 6 or later, or set ROCM_PATH";
        Self::new(Backend::Hip, found, missing)
    }

    fn new(backend: Backend, found: Option<Found>, missing: &str) -> Result<Self> {
        let library = found.ok_or_else(|| ErrorKind::Unavailable.error(missing))?;
        Ok(Self { backend, library, loaded: OnceLock::new() })
    }

    /// Whether a driver for this major version of CUDA can load what this NVRTC makes.
    pub fn check_cuda_driver(&self, driver: u32) -> Result {
        if self.library.major <= driver {
            return Ok(());
        }
        let (path, advice) = (self.library.path.display(), nvrtc_advice(driver));
        Err(ErrorKind::Unavailable.error(format_args!(
            "NVRTC ({path}) is newer than the driver, which supports CUDA {driver}: upgrade the driver, or {advice}"
        )))
    }

    /// Tells one release of the compiler from another, without loading it.
    pub fn identity(&self) -> impl Hash {
        (self.library.path.canonicalize().ok(), self.library.path.metadata().ok().map(|file| file.len()))
    }

    pub fn options(&self, architecture: Architecture) -> Vec<String> {
        if self.backend == Backend::Hip {
            // Kernels may read memory as another type than it was written as.
            let rest = ["-O3", "-std=c++17", "-fno-strict-aliasing", "-Rpass-analysis=kernel-resource-usage"]
                .map(String::from);
            return [format!("--offload-arch={architecture}")].into_iter().chain(rest).collect();
        }
        // Hopper's own instructions need the suffix.
        let suffix = if architecture == Architecture::Sm(90) { "a" } else { "" };
        let fixed = [format!("--gpu-architecture={architecture}{suffix}"), "--ptxas-options=-v".into()];
        fixed.into_iter().chain(self.cuda_headers().map(|folder| format!("-I{}", folder.display()))).collect()
    }

    /// Only kernels that name CUDA's half, fp8 or matrix types need these.
    fn cuda_headers(&self) -> impl Iterator<Item = PathBuf> {
        let conda = format!("targets/{}-linux", std::env::consts::ARCH);
        let homes = [".", &conda, "../cuda_runtime", "../cuda_nvcc", "../cuda_cccl"];
        let includes = homes.map(|home| self.library.root.join(home).join("include"));
        includes.into_iter().flat_map(|folder| [folder.join("cccl"), folder]).filter(|folder| folder.is_dir())
    }

    fn load_nvrtc(&self) -> Result<Compiler> {
        // NVRTC opens its built-in functions by name, which fails outside the loader's path unless they are loaded.
        let folder = self.library.path.parent().unwrap_or(&self.library.root);
        for builtins in toolkit::children(folder, &format!("libnvrtc-builtins.so.{}", self.library.major)) {
            _ = toolkit::open(&builtins);
        }
        Ok(Compiler { functions: Functions::load(toolkit::open(&self.library.path)?, self.backend)?, only: None })
    }

    /// hipRTC's work is done by comgr. That may bring a shared LLVM, as Mesa's Vulkan drivers do, and two versions of
    /// LLVM corrupt each other unless they are kept apart.
    fn load_hiprtc(&self) -> Result<Compiler> {
        let comgr = toolkit::libraries([self.library.root.clone()].into_iter(), "libamd_comgr").next();
        let missing = format!("libamd_comgr is missing beside {}: reinstall ROCm", self.library.path.display());
        let comgr = comgr.ok_or_else(|| ErrorKind::Unavailable.error(missing))?;
        let [hiprtc, comgr] = toolkit::open_apart([&self.library.path, &comgr.path]);
        // SAFETY: this is the signature in `amd_comgr.h`.
        let isa_name: unsafe extern "C" fn(usize, *mut *const c_char) -> c_int =
            unsafe { toolkit::function(comgr?, "amd_comgr_get_isa_name")? };
        let names = (0..).map_while(|index| {
            let mut name = null();
            // SAFETY: it fails past the last name, and else points `name` at a static string.
            unsafe { (isa_name(index, &mut name) == 0).then(|| CStr::from_ptr(name).to_string_lossy()) }
        });
        let known = names.filter_map(|name| Some(name.split_once("--")?.1.parse::<Target>().ok()?.architecture));
        Ok(Compiler { functions: Functions::load(hiprtc?, self.backend)?, only: Some(known.collect()) })
    }

    /// The machine code and the compiler's log.
    pub fn compile(&'static self, source: String, architecture: Architecture) -> Result<(Vec<u8>, String)> {
        match self.backend {
            Backend::Hip => on_lasting_thread(move || self.run(Self::load_hiprtc, &source, architecture))?,
            _ => self.run(Self::load_nvrtc, &source, architecture),
        }
    }

    fn run(
        &self,
        load: fn(&Self) -> Result<Compiler>,
        source: &str,
        architecture: Architecture,
    ) -> Result<(Vec<u8>, String)> {
        let loaded = self.loaded.get_or_init(|| exit::compiling(|| load(self)));
        let Compiler { functions, only } = loaded.as_ref().map_err(Clone::clone)?;
        if only.as_ref().is_some_and(|known| !known.contains(&architecture)) {
            let path = self.library.path.display();
            return Err(ErrorKind::Unsupported.error(format_args!("{path} does not know it: install a newer ROCm")));
        }
        let mut options = self.options(architecture);
        if self.backend == Backend::Cuda && functions.version() >= (12, 9) {
            // NVRTC's own cache starts the driver, and leaves the report of registers out of the log.
            options.push("--no-cache".into());
        }
        let (code, log) = exit::compiling(|| functions.run(source, &options))?;
        if !code.is_empty() {
            return Ok((code, log));
        }
        let lacks_headers = self.backend == Backend::Cuda && log.contains("open source file");
        let advice = if lacks_headers { format!(": {}", nvrtc_advice(self.library.major)) } else { String::new() };
        Err(ErrorKind::Compile.error(format_args!("{log}\n(from {}{advice})", self.library.path.display())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

    const CUDA_12: &str = "lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
    const CUDA_13: &str = "lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13";

    fn install(prefix: &Path, file: &str) {
        std::fs::create_dir_all(prefix.join(file).parent().unwrap()).unwrap();
        std::fs::write(prefix.join(file), "").unwrap();
    }

    fn nvrtc(prefix: &Path, driver: u32) -> Result<Rtc> {
        let found = Rtc::nvrtc(|| toolkit::python_roots(prefix.into()).into_iter(), Some(driver))?;
        found.check_cuda_driver(driver).map(|()| found)
    }

    #[test]
    fn the_wheel_that_suits_the_driver_is_chosen_with_its_headers() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path();
        for file in [CUDA_12, CUDA_13, "lib/python3.11/site-packages/nvidia/cuda_runtime/include/cuda_fp16.h"] {
            install(prefix, file);
        }
        assert_eq!(nvrtc(prefix, 13).unwrap().library.path, prefix.join(CUDA_13));
        let older = nvrtc(prefix, 12).unwrap();
        assert_eq!(older.library.path, prefix.join(CUDA_12));
        assert!(older.cuda_headers().any(|folder| folder.join("cuda_fp16.h").exists()));
    }

    #[test]
    fn a_missing_newer_or_broken_nvrtc_is_explained() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path();
        install(prefix, "lib/libnvrtc.so.11");
        let missing = nvrtc(prefix, 12).err().unwrap().to_string();
        assert!(
            missing.contains("not found") && missing.contains("==12.*") && missing.contains("CUDA_PATH"),
            "{missing}"
        );

        install(prefix, CUDA_13);
        let newer = nvrtc(prefix, 12).err().unwrap().to_string();
        assert!(newer.contains(CUDA_13) && newer.contains("upgrade the driver") && newer.contains("==12.*"), "{newer}");

        let broken = nvrtc(prefix, 13).unwrap().run(Rtc::load_nvrtc, "", Architecture::Sm(90)).unwrap_err();
        assert!(broken.kind() == ErrorKind::Unavailable && broken.to_string().contains(CUDA_13), "{broken}");
    }
}
