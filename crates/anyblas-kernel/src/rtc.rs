//! NVRTC and hipRTC, which have one interface. Each is found at once, but loaded only when a kernel must be compiled.

use crate::Architecture;
use crate::toolkit::{self, Found, functions};
use anyblas_core::{Backend, ErrorKind, Result};
use std::ffi::{CString, c_char, c_int, c_void};
use std::hash::Hash;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};
use std::sync::{LazyLock, OnceLock};

type Program = *mut c_void;
type Texts = *const *const c_char;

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

/// A vendor's run-time compiler.
pub(crate) struct Rtc {
    backend: Backend,
    pub library: Found,
    functions: OnceLock<Result<Functions>>,
}

/// What to install to get an NVRTC of this major version.
pub(crate) fn nvrtc_advice(major: u32) -> String {
    let wheels = format!(r#"pip install "cuda-toolkit[nvrtc,cudart,crt,cccl]=={major}.*""#);
    format!("install the CUDA {major} toolkit or NVIDIA's wheels ({wheels}), or set CUDA_PATH to where they are")
}

/// Runs every job on one thread that never ends, as [`toolkit::open_apart`] needs. hipRTC takes turns anyway.
fn on_lasting_thread<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    static JOBS: LazyLock<Sender<Box<dyn FnOnce() + Send>>> = LazyLock::new(|| {
        let (jobs, inbox) = channel::<Box<dyn FnOnce() + Send>>();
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
        static NVRTC: LazyLock<Result<Rtc>> = LazyLock::new(Rtc::find_nvrtc);
        static HIPRTC: LazyLock<Result<Rtc>> = LazyLock::new(Rtc::find_hiprtc);
        if backend == Backend::Cuda { &*NVRTC } else { &*HIPRTC }.as_ref().map_err(Clone::clone)
    }

    /// A driver refuses the code of a newer major version, so such an NVRTC is the last choice.
    fn find_nvrtc() -> Result<Self> {
        let driver = crate::driver::cuda_major_version();
        let all = || toolkit::libraries(toolkit::roots(Backend::Cuda), "libnvrtc").filter(|found| found.major >= 12);
        let found = all().find(|found| driver.is_none_or(|driver| found.major <= driver)).or_else(|| all().next());
        let advice = nvrtc_advice(driver.unwrap_or(13));
        Self::new(
            Backend::Cuda,
            found,
            &format!("NVRTC 12 or later, which compiles the kernels, was not found: {advice}"),
        )
    }

    fn find_hiprtc() -> Result<Self> {
        let found = toolkit::libraries(toolkit::roots(Backend::Hip), "libhiprtc").find(|found| found.major >= 6);
        let missing = "hipRTC, which compiles the kernels, was not found: install ROCm 6 or later, or set ROCM_PATH";
        Self::new(Backend::Hip, found, missing)
    }

    fn new(backend: Backend, found: Option<Found>, missing: &str) -> Result<Self> {
        let library = found.ok_or_else(|| ErrorKind::Unavailable.error(missing))?;
        Ok(Self { backend, library, functions: OnceLock::new() })
    }

    /// Tells one release of the compiler from another, without loading it.
    pub fn identity(&self) -> impl Hash {
        (self.library.path.canonicalize().ok(), self.library.path.metadata().ok().map(|file| file.len()))
    }

    pub fn options(&self, architecture: Architecture) -> Vec<String> {
        if self.backend == Backend::Hip {
            let rest = ["-O3", "-std=c++17", "-Rpass-analysis=kernel-resource-usage"].map(String::from);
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

    fn load(&self) -> Result<Functions> {
        if self.backend == Backend::Hip {
            // It may bring a shared LLVM, as Mesa's Vulkan drivers do, and two versions of that corrupt each other.
            return Functions::load(toolkit::open_apart(&self.library.path)?, self.backend);
        }
        // NVRTC opens its built-in functions by name, which fails outside the loader's path unless they are loaded.
        let folder = self.library.path.parent().unwrap_or(&self.library.root);
        for builtins in toolkit::children(folder, &format!("libnvrtc-builtins.so.{}", self.library.major)) {
            _ = toolkit::open(&builtins);
        }
        Functions::load(toolkit::open(&self.library.path)?, self.backend)
    }

    /// The machine code and the compiler's log.
    pub fn compile(&'static self, source: String, options: Vec<String>) -> Result<(Vec<u8>, String)> {
        let job = move || self.compile_here(&source, &options);
        if self.backend == Backend::Hip { on_lasting_thread(job)? } else { job() }
    }

    fn compile_here(&self, source: &str, options: &[String]) -> Result<(Vec<u8>, String)> {
        let functions = self.functions.get_or_init(|| self.load()).as_ref().map_err(Clone::clone)?;
        let text = |text: &str| CString::new(text).map_err(|error| ErrorKind::Compile.error(error));
        let source = text(source)?;
        let mut options = options.iter().map(|option| text(option)).collect::<Result<Vec<_>>>()?;
        let (mut version, mut program) = ((0, 0), null_mut());
        // SAFETY: the texts outlive the program, each output is as long as was asked for, and a failed call leaves
        // a null program or a zero size, which the later calls accept.
        let (status, code, log) = unsafe {
            (functions.version)(&mut version.0, &mut version.1);
            if self.backend == Backend::Cuda && version >= (12, 9) {
                // NVRTC's own cache starts the driver, and leaves the report of registers out of the log.
                options.push(c"--no-cache".into());
            }
            let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
            let mut status = (functions.create)(&mut program, source.as_ptr(), c"kernel".as_ptr(), 0, null(), null());
            if status != 0 {
                return Err(ErrorKind::Compile.error(format_args!("the compiler did not start (status {status})")));
            }
            status = (functions.compile)(program, options.len() as c_int, options.as_ptr());
            let [code, log] =
                [(functions.code_size, functions.code), (functions.log_size, functions.log)].map(|(size, get)| {
                    let mut len = 0;
                    size(program, &mut len);
                    // hipRTC may write a terminator that it did not count.
                    let mut output = vec![0; len + 1];
                    if len > 0 {
                        get(program, output.as_mut_ptr());
                    }
                    output.truncate(len);
                    output
                });
            (functions.destroy)(&mut program);
            (status, code, log)
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        if status == 0 && !code.is_empty() {
            return Ok((code, log));
        }
        let lacks_headers = self.backend == Backend::Cuda && log.contains("open source file");
        let advice = if lacks_headers { nvrtc_advice(self.library.major) } else { format!("status {status}") };
        Err(ErrorKind::Compile.error(format_args!("{log}\n({}: {advice})", self.library.path.display())))
    }
}
