//! What the team asks of the operating system, besides threads.

/// Whether the process may still map this many bytes.
pub fn has_room(bytes: usize) -> bool {
    #[cfg(unix)]
    // SAFETY: the mapping is new, and is removed at once.
    unsafe {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let start = libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, bytes) == 0
    }
    #[cfg(not(unix))]
    Vec::<u8>::new().try_reserve(bytes).is_ok()
}

/// The core that the calling thread is on, where the system says.
pub fn core() -> Option<usize> {
    #[cfg(target_os = "linux")]
    // SAFETY: it touches no memory.
    return unsafe { libc::sched_getcpu() }.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    None
}

/// Moves the calling thread off these cores, if it may use another. It is then as free as before.
#[allow(unused_variables, reason = "on systems that name no core")]
pub fn leave_cores(cores: impl Iterator<Item = usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the sets have the size that is given.
    unsafe {
        let (mut allowed, size) = (std::mem::zeroed(), size_of::<libc::cpu_set_t>());
        if libc::sched_getaffinity(0, size, &mut allowed) == 0 {
            let mut others = allowed;
            cores.filter(|&core| core < 8 * size).for_each(|core| libc::CPU_CLR(core, &mut others));
            if libc::sched_setaffinity(0, size, &others) == 0 {
                libc::sched_setaffinity(0, size, &allowed);
            }
        }
    }
}

/// Has every forked child call a function, which does only what a signal handler may.
#[allow(unused_variables, reason = "on systems that cannot fork")]
pub unsafe fn in_each_child(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the caller's promise.
    unsafe {
        libc::pthread_atfork(None, None, Some(handler))
    };
}

/// Keeps the shared object that holds this code, if it is in one, from being unloaded under the workers.
pub fn stay_loaded() {
    #[cfg(target_os = "linux")]
    // SAFETY: `dladdr` fills in the name of an object that is loaded already, so no constructor runs.
    unsafe {
        let mut object: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(stay_loaded as *const _, &mut object) != 0 {
            libc::dlopen(object.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
