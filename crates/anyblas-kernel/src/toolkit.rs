//! Where the vendors' libraries, headers and programs are looked for, and how a library's functions are loaded.

use anyblas_core::{Backend, Error, ErrorKind, Result};
use findshlibs::{Avma, Segment, SharedLibrary, TargetSharedLibrary};
use libloading::Library;
use std::env::{self, consts::ARCH};
use std::path::{Path, PathBuf};

fn paths_in(variable: &str) -> Vec<PathBuf> {
    // A relative entry would load code from whatever folder the program was started in.
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

fn parents(paths: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().filter_map(|path| path.parent().map(Path::to_owned))
}

/// What `folder` holds whose name starts with `prefix`, last in the alphabet first.
pub(crate) fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// A Python prefix's own `lib` and `bin`, where conda installs, and then NVIDIA's wheels in it.
pub(crate) fn python_roots(prefix: PathBuf) -> Vec<PathBuf> {
    let pythons = children(&prefix.join("lib"), "python3");
    let sites = pythons.iter().flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
    std::iter::once(prefix.clone()).chain(sites.flat_map(wheel_roots)).collect()
}

/// CUDA 13's wheels share one folder, and CUDA 12's have one each.
fn wheel_roots(site: PathBuf) -> Vec<PathBuf> {
    children(&site.join("nvidia"), "cu")
}

/// Describes the executable or shared library that holds `code`.
pub(crate) fn holder_of<T>(code: *const (), describe: impl Fn(&TargetSharedLibrary) -> T) -> Option<T> {
    let mut found = None;
    TargetSharedLibrary::each(|library| {
        if library.segments().any(|segment| segment.is_load() && segment.contains_avma(library, Avma(code.addr()))) {
            found = Some(describe(library));
        }
    });
    found
}

/// Keeps the shared library that holds this code, if it is in one, from being unloaded.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn stay_loaded() {
    let name = holder_of(stay_loaded as *const (), |library| library.name().to_string_lossy().into_owned());
    name.as_deref().and_then(already_open);
}

/// Where this code is installed, if it is in a Python package. Its environment need not have been activated.
fn own_site() -> Option<PathBuf> {
    let file = holder_of(own_site as *const (), |library| PathBuf::from(library.name()))?;
    file.ancestors().nth(2).filter(|site| site.is_absolute()).map(Path::to_owned)
}

/// The folders that were added to the dynamic loader's search.
fn loader_path() -> impl Iterator<Item = PathBuf> {
    let lists = std::iter::once_with(|| children(Path::new("/etc/ld.so.conf.d"), "")).flatten();
    let lists = lists.filter_map(|list| std::fs::read_to_string(list).ok());
    let listed = lists.flat_map(|list| list.lines().map(|line| PathBuf::from(line.trim())).collect::<Vec<_>>());
    paths_in("LD_LIBRARY_PATH").into_iter().chain(listed.filter(|folder| folder.is_absolute()))
}

/// The folders that may hold a toolkit's `lib`, `include` and `bin`, the most deliberate choice first.
pub(crate) fn roots(backend: Backend) -> impl Iterator<Item = PathBuf> {
    let (variables, usual): (_, &[_]) = match backend {
        Backend::Cuda => (["CUDA_PATH", "CUDA_HOME"], &[("/usr/local", "cuda"), ("/opt", "cuda")]),
        _ => (["ROCM_PATH", "HIP_PATH"], &[("/opt", "rocm")]),
    };
    let interpreter = parents(parents(env::current_exe().into_iter().collect()).collect());
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().flat_map(paths_in);
    let installed = usual.iter().flat_map(|(folder, name)| {
        let folder = Path::new(folder);
        std::iter::once(folder.join(name)).chain(children(folder, &format!("{name}-")))
    });
    let other_pythons = parents(paths_in("PATH")).chain(dirs::home_dir().map(|home| home.join(".local")));
    (variables.into_iter().flat_map(paths_in))
        .chain(active.flat_map(python_roots))
        .chain(paths_in("PYTHONPATH").into_iter().flat_map(wheel_roots))
        .chain(installed)
        .chain(loader_path().flat_map(|folder| parents(vec![folder.clone()]).chain([folder])))
        .chain(own_site().into_iter().flat_map(wheel_roots))
        .chain(other_pythons.chain(interpreter).chain(["/usr".into()]).flat_map(python_roots))
}

/// A shared library of a toolkit.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    pub root: PathBuf,
    pub path: PathBuf,
    /// The number after `.so.`.
    pub major: u32,
}

/// Every `NAME.so.N` under these roots, in their order.
pub(crate) fn libraries(roots: impl Iterator<Item = PathBuf>, name: &str) -> impl Iterator<Item = Found> {
    let prefix = format!("{name}.so.");
    roots.flat_map(move |root| {
        let folders = ["lib64".into(), "lib".into(), format!("lib/{ARCH}-linux-gnu"), String::new()];
        let paths = folders.iter().flat_map(|folder| children(&root.join(folder), &prefix));
        let major = |path: &Path| path.file_name()?.to_str()?.strip_prefix(&prefix)?.parse().ok();
        paths.filter_map(|path| Some(Found { root: root.clone(), major: major(&path)?, path })).collect::<Vec<_>>()
    })
}

/// Loads a vendor's library for the life of the process: none of them survives being unloaded.
pub(crate) fn open(path: &Path) -> Result<&'static Library> {
    // SAFETY: the file is a vendor's library in a folder that the user or the system chose.
    match unsafe { Library::new(path) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(cannot_load(path, std::error::Error::source(&error).unwrap_or(&error))),
    }
}

/// A library that the process has loaded already, by the name that it gives itself.
pub(crate) fn already_open(name: &str) -> Option<&'static Library> {
    #[cfg(unix)]
    // SAFETY: nothing is loaded, so no code runs.
    let library = unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_NOLOAD | libc::RTLD_LAZY) };
    #[cfg(windows)]
    let library = libloading::os::windows::Library::open_already_loaded(name);
    Some(Box::leak(Box::new(library.ok()?.into())))
}

/// Loads libraries and all that they need apart from the rest of the process. Only the calling thread may use them, and
/// that thread must never end, because they have their own copy of libc.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn open_apart<const N: usize>(paths: [&Path; N]) -> [Result<&'static Library>; N] {
    use std::ffi::{CStr, CString};
    let mut namespace = libc::LM_ID_NEWLM;
    paths.map(|path| {
        let name = CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| cannot_load(path, &error))?;
        // SAFETY: the file is trusted as in `open`, and `dlerror` has a message after a failure.
        unsafe {
            let handle = libc::dlmopen(namespace, name.as_ptr(), libc::RTLD_LAZY);
            if handle.is_null() || libc::dlinfo(handle, libc::RTLD_DI_LMID, (&raw mut namespace).cast()) != 0 {
                return Err(cannot_load(path, &CStr::from_ptr(libc::dlerror()).to_string_lossy()));
            }
            Ok(&*Box::leak(Box::new(libloading::os::unix::Library::from_raw(handle).into())))
        }
    })
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn open_apart<const N: usize>(paths: [&Path; N]) -> [Result<&'static Library>; N] {
    paths.map(open)
}

fn cannot_load(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    ErrorKind::Unavailable.error(format_args!("cannot load {}: {cause}", path.display()))
}

/// # Safety
/// `F` is the type of a pointer to the C function `name`.
pub(crate) unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    let symbol = unsafe { library.get::<F>(name) };
    symbol.map(|symbol| *symbol).map_err(|_| {
        ErrorKind::Unavailable.error(format_args!("the installed library is too old to have {name}: upgrade it"))
    })
}

/// Declares a table of C functions that NVIDIA and AMD both have, under different names. Each returns a status.
macro_rules! functions {
    (struct $table:ident { $($field:ident($($type:ty),*) = $nvidia:literal | $amd:literal;)+ }) => {
        struct $table {
            $($field: unsafe extern "C" fn($($type),*) -> std::ffi::c_int,)+
        }

        impl $table {
            fn load(library: &'static libloading::Library, backend: Backend) -> Result<Self> {
                let name = |nvidia, amd| if backend == Backend::Cuda { nvidia } else { amd };
                // SAFETY: the table gives each function the signature that both vendors' headers give it.
                unsafe { Ok(Self { $($field: $crate::toolkit::function(library, name($nvidia, $amd))?,)+ }) }
            }
        }
    };
}
pub(crate) use functions;
