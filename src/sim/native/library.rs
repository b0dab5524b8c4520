//! A design's C, compiled, cached and loaded. This is all the code that touches it.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use super::words::Words;
use crate::accel::Accel;
use crate::emit::c::{self, CType, FAILURE_BYTES, Hooks};
use crate::error::{Error, Result};
use crate::ir::Tree;
use crate::lower::{Product, Program};
use crate::tools::{Compiler, Entry, Optimisation};

/// Below this many iterations, or this many operations in all, a run is over before an optimiser would be.
const WORTH_OPTIMISING: (u64, u64) = (1 << 15, 1 << 22);
/// For more C than this, only a light optimiser takes a time in proportion.
const LARGE_BYTES: usize = 150_000;

#[repr(C)]
struct Slot {
    data: *mut c_void,
    count: usize,
}

#[repr(C)]
struct Host {
    patience: u64,
    has_more: *const u8,
    value: *mut c_void,
    context: *mut c_void,
    call: unsafe extern "C" fn(*mut c_void, c_int, *const *const c_void, *mut c_void) -> c_int,
}

type Step = unsafe extern "C" fn(*mut c_void, *const Host, *mut Slot, *mut c_int) -> c_int;

pub struct Library {
    pub program: Program,
    pub hooks: Hooks,
    pub level: Optimisation,
    size: usize,
    start: unsafe extern "C" fn(*mut c_void),
    step: Step,
    _code: libloading::Library,
    _entry: Entry,
}

/// How hard to optimise a design that will do about `steps` iterations.
pub fn level_for(accel: &Accel, steps: u64) -> Optimisation {
    let mut operations = 0u64;
    accel.design.tree.operations(Tree::ROOT, &mut |_| operations += 1);
    let is_short = steps < WORTH_OPTIMISING.0 || steps.saturating_mul(operations) < WORTH_OPTIMISING.1;
    if is_short { Optimisation::None } else { Optimisation::Vector }
}

impl Library {
    pub fn build(accel: &Accel, compiler: &Compiler, level: Optimisation) -> Result<Self> {
        let program = accel.program(Product::Simulation)?;
        let (software, hooks) = c::c(&accel.design, &accel.plan, &program, true);
        let write = |folder: &Path| software.write(folder).map(|[source, _]| source);
        let bearable =
            if software.source.len() > LARGE_BYTES { level.min(Optimisation::Light) } else { level };
        let (path, entry) = compiler.shared_object((&software.source, &software.header), bearable, write)?;
        // SAFETY: the library was built from our own C, which gives these symbols these types.
        unsafe {
            let load = || -> Result<_, libloading::Error> {
                let code = libloading::Library::new(&path)?;
                let size = code.get::<unsafe extern "C" fn() -> usize>("millrace_size")?();
                Ok((size, *code.get("millrace_start")?, *code.get("millrace_step")?, code))
            };
            let (size, start, step, code) = load().map_err(|cause| Error::in_file(&path, cause))?;
            Ok(Self { program, hooks, level, size, start, step, _code: code, _entry: entry })
        }
    }
}

/// Why the C has stopped.
pub struct Stop {
    /// The header's status.
    pub status: c_int,
    /// The failure and its value, if there is one.
    pub failure: Option<(usize, Vec<u8>)>,
    /// Where each thread stands, the running one first.
    pub stops: Vec<usize>,
}

/// Takes a call's number and its operands' bytes, and gives those of its result unless it fails.
pub type Callback<'a> = dyn FnMut(usize, &[&[u8]]) -> Option<Vec<u8>> + 'a;

struct Context<'a, 'b> {
    hooks: &'a Hooks,
    callback: &'a mut Callback<'b>,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

unsafe extern "C" fn call_back(
    context: *mut c_void,
    number: c_int,
    operands: *const *const c_void,
    result: *mut c_void,
) -> c_int {
    // SAFETY: `context` is the one that `run` gave, and the C passes one operand of each type in the
    // hooks, and room for a result of the type that the callback gives.
    unsafe {
        let (context, number) = (&mut *context.cast::<Context<'_, '_>>(), number as usize - 1);
        let operand = |(place, &ty)| {
            std::slice::from_raw_parts(operands.add(place).read().cast(), CType::of(ty).bytes())
        };
        let operands: Vec<&[u8]> = context.hooks.calls[number].1.iter().enumerate().map(operand).collect();
        // A panic may not unwind through C, so it waits until the C has returned.
        let answer = catch_unwind(AssertUnwindSafe(|| (context.callback)(number, &operands)));
        let bytes = answer.unwrap_or_else(|panic| context.panic.replace(panic).and(None));
        bytes
            .inspect(|bytes| std::ptr::copy_nonoverlapping(bytes.as_ptr(), result.cast(), bytes.len()))
            .is_some()
            .into()
    }
}

/// One run of a library.
pub struct Instance<'a> {
    library: &'a Library,
    state: Vec<u128>,
}

impl<'a> Instance<'a> {
    pub fn new(library: &'a Library) -> Self {
        let mut state = vec![0; library.size.div_ceil(16)];
        // SAFETY: the state has the size that the library asked for, and the alignment of any of its types.
        unsafe { (library.start)(state.as_mut_ptr().cast()) };
        Self { library, state }
    }

    /// Runs as far as it can. Each port has words of its own type: all of an argument or an array, an
    /// input's waiting values, or an output's room.
    pub fn run(
        &mut self,
        ports: &mut [Words],
        has_more: &[u8],
        patience: u64,
        callback: &mut Callback<'_>,
    ) -> Stop {
        let slot = |words: &mut Words| Slot {
            count: words.unused().len() / words.size(),
            data: words.unused().as_mut_ptr().cast(),
        };
        let mut slots: Vec<Slot> = ports.iter_mut().map(slot).collect();
        let (mut value, mut stops) = (vec![0u8; FAILURE_BYTES], vec![0; self.library.hooks.stops.len() + 4]);
        let mut context = Context { hooks: &self.library.hooks, callback, panic: None };
        let host = Host {
            patience,
            has_more: has_more.as_ptr(),
            value: value.as_mut_ptr().cast(),
            context: (&raw mut context).cast(),
            call: call_back,
        };
        // SAFETY: there is a slot and a flag for each port, each slot holds `count` words of the port's
        // type, and the C stays within its arrays because every input lies in its declared range.
        let status = unsafe {
            (self.library.step)(self.state.as_mut_ptr().cast(), &host, slots.as_mut_ptr(), stops.as_mut_ptr())
        };
        if let Some(panic) = context.panic {
            resume_unwind(panic);
        }
        ports.iter_mut().zip(slots).for_each(|(words, slot)| words.leave_unused(slot.count));
        let places = stops[1..].iter().map_while(|&stop| usize::try_from(stop - 1).ok());
        Stop {
            status,
            failure: usize::try_from(stops[0] - 1).ok().map(|failure| (failure, value)),
            stops: places.collect(),
        }
    }
}
