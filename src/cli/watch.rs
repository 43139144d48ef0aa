//! Stops a computation from outside: on Ctrl-C, at the time limit, and at the memory limit.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::terminal::Terminal;
use crate::limits::{Limits, Stop, bytes_in_use};

const TICK: Duration = Duration::from_millis(10);
/// Output to a file or a pipe is at most this late.
const FLUSH: Duration = Duration::from_millis(200);
/// A program that has not stopped so long after Ctrl-C is blocked in the system, and the next Ctrl-C ends it.
const PATIENCE: Duration = Duration::from_secs(2);
/// An entry may use this much even when earlier ones have left the memory full.
const ELBOW_ROOM: usize = 8 << 20;

#[derive(Clone, Copy, Default)]
struct Computation {
    deadline: Option<Instant>,
    memory: usize,
    interrupted: Option<Instant>,
}

#[derive(Clone)]
pub struct Watch {
    limits: Arc<Limits>,
    timeout: Option<Duration>,
    running: Arc<Mutex<Option<Computation>>>,
}

impl Watch {
    pub fn start(limits: Arc<Limits>, timeout: Option<Duration>, terminal: Terminal) -> Watch {
        let watch = Watch { limits, timeout, running: Arc::default() };
        let (ticking, signalled) = (watch.clone(), watch.clone());
        every(TICK, move || ticking.tick());
        let limits = watch.limits.clone();
        every(FLUSH, move || {
            let _ = terminal.flush();
            terminal.show_progress(&limits);
        });
        let _ = ctrlc::set_handler(move || signalled.interrupt());
        watch
    }

    fn with<T>(&self, change: impl FnOnce(&mut Option<Computation>) -> T) -> T {
        change(&mut self.running.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn begin(&self) {
        let deadline = self.timeout.map(|timeout| Instant::now() + timeout);
        let memory = self.limits.memory().max(bytes_in_use() + ELBOW_ROOM);
        self.with(|running| *running = Some(Computation { deadline, memory, interrupted: None }));
    }

    pub fn end(&self) {
        self.with(|running| {
            *running = None;
            self.limits.resume();
        });
    }

    fn tick(&self) {
        self.with(|running| match running {
            Some(Computation { deadline: Some(deadline), .. }) if Instant::now() >= *deadline => {
                self.limits.stop(Stop::Time)
            }
            Some(Computation { memory, .. }) if bytes_in_use() > *memory => self.limits.stop(Stop::Memory),
            _ => {}
        });
    }

    fn interrupt(&self) {
        self.limits.stop(Stop::Interrupted);
        let since = self.with(|running| {
            running.as_mut().map(|running| running.interrupted.get_or_insert(Instant::now()).elapsed())
        });
        if since.is_some_and(|since| since > PATIENCE) {
            std::process::exit(130);
        }
    }
}

fn every(interval: Duration, work: impl Fn() + Send + 'static) {
    let _ = std::thread::Builder::new().stack_size(1 << 17).spawn(move || {
        loop {
            std::thread::sleep(interval);
            work();
        }
    });
}
