//! The libraries in a benchmark. Those on a GPU run in this process, and each CPU peer in a process of its own.

use super::Options;
use super::workbench::{Accuracy, Workbench};
use crate::routines::Case;
use crate::sizes::Class;
use crate::subject::{Cublas, Fortran, Native, Subject, search};
use crate::worker::{self, Worker};
use anyblas::{Backend, Device, ErrorKind, Properties, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ffi::{OsStr, OsString};

use std::rc::Rc;

/// The variables through which the peers take their number of threads.
const THREAD_VARIABLES: [&str; 4] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"];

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

enum Home {
    Here { subject: Box<dyn Subject>, workbench: Rc<RefCell<Workbench>> },
    Apart(Worker),
}

pub struct Contender {
    pub name: String,
    /// The file of a peer.
    pub path: Option<String>,
    /// Whether the user asked for it, so that a wrong result of it fails the run.
    pub asked_for: bool,
    home: Home,
}

/// A worker is paused between its turns, because idle threads of a BLAS spin.
fn ask<T: DeserializeOwned>(worker: &mut Worker, request: &Request) -> Result<T> {
    worker.set_paused(false);
    worker.send(request);
    let reply = worker.receive::<Result<T, String>>()?;
    worker.set_paused(true);
    reply
        .unwrap_or_else(|status| Err(format!("its process has crashed ({status})")))
        .map_err(|reason| ErrorKind::Device.error(reason))
}

impl Contender {
    /// anyblas, and then each peer for its device.
    pub fn all(options: &Options, device: &Device) -> Result<Vec<Self>> {
        let workbench =
            |device: &Device| Workbench::new(device.clone(), options.seed, options.positive).map(RefCell::new);
        let (ours, properties) = (Rc::new(workbench(device)?), device.properties());
        let home = Home::Here { subject: Box::new(Native(device.clone())), workbench: ours.clone() };
        let mut all = vec![Self { name: "anyblas".into(), path: None, asked_for: true, home }];

        let backend = device.name().backend;
        let known = search::CPU_PEERS.iter().filter(|_| backend == Backend::Cpu && !options.no_search);
        for name in known
            .map(|known| OsString::from(known.name))
            .filter(|name| !options.peers.iter().any(|peer| peer.eq_ignore_ascii_case(name)))
        {
            all.extend(Self::apart(&name, &properties).map(|found| Self { asked_for: false, ..found }));
        }
        for peer in &options.peers {
            all.push(Self::apart(peer, &properties)?);
        }
        let nvidia = backend == Backend::Cuda || backend == Backend::Vulkan && properties.model.contains("NVIDIA");
        if let Some(path) = (nvidia && !options.no_search).then(|| search::CUBLAS.find()).flatten() {
            let workbench = if backend == Backend::Cuda { ours } else { Rc::new(workbench(&Device::open("cuda")?)?) };
            let subject = Box::new(Cublas::open(&path, &workbench.borrow().device)?);
            let (name, path) = (search::CUBLAS.name.into(), Some(path.display().to_string()));
            all.push(Self { name, path, asked_for: false, home: Home::Here { subject, workbench } });
        }
        Ok(all)
    }

    fn apart(peer: &OsStr, device: &Properties) -> Result<Self> {
        let threads = Device::cpu()?.properties().processors.unwrap_or(1);
        let mut worker = Worker::start(peer, &THREAD_VARIABLES.map(|variable| (variable, threads.to_string())))?;
        let (name, path) = ask(&mut worker, &Request::Open(Class::of(device)))?;
        Ok(Self { name, path: Some(path), asked_for: true, home: Home::Apart(worker) })
    }

    /// Sets up case `number` and checks one call. `None` means that the library lacks the routine.
    pub fn check(&mut self, number: usize, case: &Case) -> Result<Option<Accuracy>> {
        match &mut self.home {
            Home::Here { subject, .. } if !subject.supports(case) => Ok(None),
            Home::Here { subject, workbench } => workbench.borrow_mut().check(&**subject, number, case).map(Some),
            Home::Apart(worker) => ask(worker, &Request::Check { number }),
        }
    }

    /// The seconds that each of `repeats` calls of that case takes.
    pub fn time(&mut self, number: usize, case: &Case, repeats: usize) -> Result<f64> {
        match &mut self.home {
            Home::Here { subject, workbench } => workbench.borrow_mut().time(&**subject, case, repeats),
            Home::Apart(worker) => ask(worker, &Request::Time { number, repeats }),
        }
    }

    /// A CPU peer in this process, by its name or its path.
    fn here(options: &Options, peer: &OsStr) -> Result<Self> {
        let (name, path) = search::resolve(peer.as_ref())?;
        let workbench = Rc::new(RefCell::new(Workbench::new(Device::cpu()?, options.seed, options.positive)?));
        let home = Home::Here { subject: Box::new(Fortran::open(&path)?), workbench };
        Ok(Self { name, path: Some(path.display().to_string()), asked_for: true, home })
    }
}

fn reply(result: Result<impl Serialize>) {
    worker::reply(&result.map_err(|error| error.to_string()));
}

/// The life of a peer's process.
pub fn serve(options: &Options, peer: &OsStr) -> Result {
    let (mut cases, mut contender) = (vec![], Contender::here(options, peer));
    while let Some(request) = worker::next_request() {
        match (&mut contender, request) {
            (Err(error), _) => reply(Err::<(), _>(error.clone())),
            (Ok(peer), Request::Open(class)) => {
                cases = options.cases(class)?;
                reply(Ok((&peer.name, &peer.path)));
            }
            (Ok(peer), Request::Check { number }) => reply(peer.check(number, &cases[number])),
            (Ok(peer), Request::Time { number, repeats }) => reply(peer.time(number, &cases[number], repeats)),
        }
    }
    Ok(())
}
