//! The libraries in a benchmark. Those on a GPU run in this process, and each CPU peer in a process of its own.

use super::first::FirstCall;
use super::options::{Interface, Options};
use super::workbench::{Accuracy, Workbench};
use crate::output;
use crate::routines::{Argument, Case, Epilogue};
use crate::sizes::Class;
use crate::subject::{Cublas, Fortran, Interpreter, Native, Python, Subject, search};
use crate::worker::{self, Worker};
use anyblas::{Backend, Device, DeviceName, Error, ErrorKind, Precision, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

/// The variables through which the peers take their number of threads.
const THREAD_VARIABLES: [&str; 4] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"];

/// The tasks of a process that calls anyblas's own C library, and of one that makes a first call. Any other task names a
/// peer, and no library has such a name.
const OWN_LIBRARY: &str = "";
const FIRST_CALL: &str = "/";

#[derive(Serialize, Deserialize)]
enum Request {
    /// The class of the device under test decides the cases.
    Open(Class),
    Check {
        number: usize,
    },
    Time {
        number: usize,
        repeats: usize,
    },
}

/// An error, as a worker sends it.
#[derive(Serialize, Deserialize)]
struct Failure {
    /// Whether the library is not there at all.
    is_missing: bool,
    reason: String,
}

enum Home {
    Here { subject: Box<dyn Subject>, workbench: Rc<RefCell<Workbench>> },
    Apart { worker: Worker, task: OsString, patience: Duration },
}

/// Why a library is in the benchmark.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Ours,
    /// anyblas again, on a fused product without its epilogue.
    Unfused,
    /// The Rust API, when anyblas is timed through another.
    Direct,
    /// A peer that the user asked for, so that a wrong result of it fails the run.
    Named,
    Found,
}

impl Role {
    pub fn is_peer(self) -> bool {
        matches!(self, Self::Named | Self::Found)
    }

    /// What it runs of a case, if anything. Only anyblas is allowed a reduced precision.
    pub fn share_of(self, case: &Case) -> Option<Case> {
        match self {
            Self::Ours | Self::Direct => Some(*case),
            Self::Unfused => {
                case.routine.has(Argument::Bias).then_some(Case { epilogue: Epilogue::default(), ..*case })
            }
            Self::Named | Self::Found => Some(Case { precision: Precision::default(), ..*case }),
        }
    }
}

pub struct Contender {
    pub name: String,
    /// The file of a shared library.
    pub path: Option<String>,
    pub role: Role,
    home: Home,
}

/// A worker is paused between its turns, because idle threads of a BLAS spin.
fn ask<T: DeserializeOwned>(worker: &mut Worker, request: &impl Serialize, patience: Duration) -> Result<T> {
    worker.set_paused(false);
    worker.send(request);
    let reply = worker.receive::<Result<T, Failure>>(patience)?;
    worker.set_paused(true);
    reply
        .map_err(|status| ErrorKind::Device.error(format_args!("its process has crashed ({status})")))?
        .map_err(|it| if it.is_missing { ErrorKind::Unavailable } else { ErrorKind::Device }.error(it.reason))
}

/// Says why a library that was found takes no part.
fn leave_out(library: impl Display, error: Error) {
    output::complain(format_args!("warning: {library} is left out: {error}"));
}

/// Starts a worker with as many threads as anyblas has, and with the benchmark's precision.
fn start(task: &OsStr, options: &Options) -> Result<Worker> {
    let threads = Device::cpu()?.properties().processors.unwrap_or(1);
    let mut environment = THREAD_VARIABLES.map(|variable| (variable, threads.to_string())).to_vec();
    environment.push(("ANYBLAS_PRECISION", options.precision()?.to_string()));
    Worker::start(task, &environment)
}

impl Contender {
    /// anyblas, and then each peer for its device.
    pub fn all(options: &Options, device: &Device, python: Option<Interpreter>) -> Result<Vec<Self>> {
        let workbench = |device: &Device| {
            Workbench::new(device.clone(), options.seed, options.positive).map(|it| Rc::new(RefCell::new(it)))
        };
        let (ours, properties, backend) = (workbench(device)?, device.properties(), device.name().backend);
        let class = Class::of(&properties);
        let own = |name: &str, role, subject| Self {
            name: name.into(),
            path: None,
            role,
            home: Home::Here { subject, workbench: ours.clone() },
        };
        let native = |name, role| Native::new(device).map(|subject| own(name, role, Box::new(subject)));
        let mut all = vec![match (options.interface, backend) {
            (None, _) => native("anyblas", Role::Ours)?,
            (Some(Interface::Python), Backend::Cpu | Backend::Cuda) => {
                own("anyblas", Role::Ours, Box::new(Python::new(python, device)?))
            }
            (Some(_), Backend::Cpu) => Self { role: Role::Ours, ..Self::apart(OWN_LIBRARY.as_ref(), options, class)? },
            (Some(Interface::Handle), Backend::Cuda | Backend::Hip) => Self::own_library(options, ours.clone())?,
            _ => {
                return Err(ErrorKind::Invalid.error(format_args!(
                    "cannot time that interface on {}: the Fortran symbols take the CPU's memory, Python also CUDA's, \
                     and the handle API also HIP's",
                    device.name()
                )));
            }
        }];
        if options.interface.is_some() {
            all.push(native("Rust API", Role::Direct)?);
        } else if !options.first {
            all.push(native("unfused", Role::Unfused)?);
        }
        let known = search::CPU_PEERS.iter().filter(|_| backend == Backend::Cpu && !options.no_search);
        for name in known
            .map(|known| OsString::from(known.name))
            .filter(|name| !options.peers.iter().any(|peer| peer.eq_ignore_ascii_case(name)))
        {
            match Self::apart(&name, options, class) {
                Ok(found) => all.push(Self { role: Role::Found, ..found }),
                Err(error) if error.kind() == ErrorKind::Unavailable => {}
                Err(error) => leave_out(name.display(), error),
            }
        }
        for peer in &options.peers {
            all.push(Self::apart(peer, options, class)?);
        }
        let nvidia = backend == Backend::Cuda || backend == Backend::Vulkan && properties.model.contains("NVIDIA");
        if let Some(path) = (nvidia && !options.no_search).then(|| search::CUBLAS.find()).flatten() {
            // On Vulkan it has a device of its own, which may not open.
            let workbench =
                if backend == Backend::Cuda { Ok(ours) } else { Device::open("cuda").and_then(|it| workbench(&it)) };
            match workbench.and_then(|workbench| Self::cublas(&path, workbench)) {
                Ok(cublas) => all.push(cublas),
                Err(error) => leave_out(path.display(), error),
            }
        }
        Ok(all)
    }

    fn cublas(path: &Path, workbench: Rc<RefCell<Workbench>>) -> Result<Self> {
        let subject = Box::new(Cublas::open(path, &workbench.borrow().device)?);
        let (name, path) = (search::CUBLAS.name.into(), Some(path.display().to_string()));
        Ok(Self { name, path, role: Role::Found, home: Home::Here { subject, workbench } })
    }

    fn apart(peer: &OsStr, options: &Options, class: Class) -> Result<Self> {
        let mut worker = start(peer, options)?;
        let (name, path) = ask(&mut worker, &Request::Open(class), Duration::MAX)?;
        let home = Home::Apart { worker, task: peer.into(), patience: Duration::MAX };
        Ok(Self { name, path: Some(path), role: Role::Named, home })
    }

    /// Limits how long its process may take over each step of the next case, and replaces one that has ended.
    pub fn prepare(&mut self, options: &Options, class: Class, limit: Duration) -> Result {
        if let Home::Apart { worker, task, .. } = &mut self.home
            && !worker.is_alive()
        {
            self.home = Self::apart(task, options, class)?.home;
        }
        if let Home::Apart { patience, .. } = &mut self.home {
            *patience = limit;
        }
        Ok(())
    }

    /// Sets up case `number` and checks one call. `None` means that the library lacks the routine.
    pub fn check(&mut self, number: usize, case: &Case) -> Result<Option<Accuracy>> {
        let Some(case) = &self.role.share_of(case) else { return Ok(None) };
        match &mut self.home {
            Home::Here { subject, .. } if !subject.supports(case) => Ok(None),
            Home::Here { subject, workbench } => match workbench.borrow_mut().check(&**subject, case) {
                Err(error) if error.kind() == ErrorKind::Unsupported && self.role.is_peer() => Ok(None),
                result => result.map(Some),
            },
            Home::Apart { worker, patience, .. } => ask(worker, &Request::Check { number }, *patience),
        }
    }

    /// The seconds that each of `repeats` calls of that case takes.
    pub fn time(&mut self, number: usize, case: &Case, repeats: usize) -> Result<f64> {
        let case = &self.role.share_of(case).unwrap_or(*case);
        match &mut self.home {
            Home::Here { subject, workbench } => workbench.borrow_mut().time(&**subject, case, repeats),
            Home::Apart { worker, patience, .. } => ask(worker, &Request::Time { number, repeats }, *patience),
        }
    }

    /// The seconds that a first call of that case takes in a new process.
    pub fn time_first(&self, options: &Options, class: Class, number: usize) -> Result<f64> {
        let device = match &self.home {
            Home::Here { workbench, .. } => workbench.borrow().device.name(),
            Home::Apart { .. } => DeviceName::CPU,
        };
        let call = FirstCall { class, number, device: device.to_string(), peer: self.path.as_ref().map(Into::into) };
        ask(&mut start(FIRST_CALL.as_ref(), options)?, &call, Duration::MAX)
    }

    /// anyblas through the C interface that the options name, in this process.
    fn own_library(options: &Options, workbench: Rc<RefCell<Workbench>>) -> Result<Self> {
        let subject: Box<dyn Subject> = match options.interface {
            Some(Interface::Handle) => Box::new(Cublas::open_anyblas(&options.library, &workbench.borrow().device)?),
            _ => Box::new(Fortran::open(&options.library)?.into_peer()),
        };
        let path = Some(options.library.display().to_string());
        Ok(Self { name: "anyblas".into(), path, role: Role::Ours, home: Home::Here { subject, workbench } })
    }

    /// A library for the CPU in this process: a peer by its name or its path, or anyblas's own.
    fn here(options: &Options, task: &OsStr) -> Result<Self> {
        let workbench = Rc::new(RefCell::new(Workbench::new(Device::cpu()?, options.seed, options.positive)?));
        if task == OWN_LIBRARY {
            return Self::own_library(options, workbench);
        }
        let (name, path) = search::resolve(task.as_ref())?;
        let home = Home::Here { subject: Box::new(Fortran::open(&path)?.into_peer()), workbench };
        Ok(Self { name, path: Some(path.display().to_string()), role: Role::Named, home })
    }
}

fn reply(result: Result<impl Serialize>) {
    let failure =
        |error: Error| Failure { is_missing: error.kind() == ErrorKind::Unavailable, reason: error.to_string() };
    worker::reply(&result.map_err(failure));
}

/// The life of a worker.
pub fn serve(options: &Options, task: &OsStr) {
    if task == FIRST_CALL {
        return worker::next_request::<FirstCall>().into_iter().for_each(|call| reply(call.time(options)));
    }
    let (mut cases, mut contender) = (vec![], Contender::here(options, task));
    while let Some(request) = worker::next_request() {
        match (&mut contender, request) {
            (Err(error), _) => reply(Err::<(), _>(error.clone())),
            (Ok(peer), Request::Open(class)) => {
                reply(options.cases(class).map(|all| cases = all).map(|()| (&peer.name, &peer.path)))
            }
            (Ok(peer), Request::Check { number }) => reply(peer.check(number, &cases[number].0)),
            (Ok(peer), Request::Time { number, repeats }) => reply(peer.time(number, &cases[number].0, repeats)),
        }
    }
}
