//! Takes the compiled runtime and models, and gives safe instances of them.
//!
//! The signatures here are those of `shim.cpp`. An instance borrows its library, is handed only slices that
//! fit its ports, and is never stepped again once it has failed.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{io, ptr};

use libloading::os::unix::{Library as SharedObject, RTLD_LOCAL, RTLD_NOW};

use crate::error::{Error, Result};
use crate::sim::rtl::wrapper::Wrapper;
use crate::sim::rtl::{Device, stopped};

type Handle = *mut c_void;
type Message = *const c_char;
type MakeModel = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

pub struct Library {
    new: unsafe extern "C" fn() -> Handle,
    start: unsafe extern "C" fn(Handle, MakeModel, c_int, *const c_char) -> Message,
    cycle: unsafe extern "C" fn(Handle, *const u32, *mut u32) -> Message,
    flush: unsafe extern "C" fn(Handle) -> c_int,
    delete: unsafe extern "C" fn(Handle),
    makers: Vec<MakeModel>,
    _models: SharedObject,
}

impl Library {
    pub fn load(runtime: &Path, models: &Path) -> Result<Library> {
        Library::open(runtime, models).map_err(|cause| {
            let detail = std::error::Error::source(&cause).map(ToString::to_string);
            detail.into_iter().fold(Error::in_file(models, &cause), Error::note)
        })
    }

    fn open(runtime: &Path, models: &Path) -> Result<Library, libloading::Error> {
        // SAFETY: both files were built from the shim and checked by the cache. The models keep the runtime
        // loaded, and their table ends with a null.
        unsafe {
            let runtime = SharedObject::open(Some(runtime), RTLD_NOW | RTLD_LOCAL)?;
            let models = SharedObject::open(Some(models), RTLD_NOW | RTLD_LOCAL)?;
            let table: *const Option<MakeModel> = *models.get("millrace_models")?;
            Ok(Library {
                new: *runtime.get("millrace_new")?,
                start: *runtime.get("millrace_start")?,
                cycle: *runtime.get("millrace_cycle")?,
                flush: *runtime.get("millrace_flush")?,
                delete: *runtime.get("millrace_delete")?,
                makers: (0..).map_while(|row| *table.add(row)).collect(),
                _models: models,
            })
        }
    }

    /// `wrapper` must be the one that the model at `index` was built from.
    pub fn start<'a>(
        &'a self,
        index: usize,
        wrapper: &'a Wrapper,
        seed: i32,
        trace: Option<&Path>,
    ) -> Result<Instance<'a>> {
        let c_string =
            |path: &Path| CString::new(path.as_os_str().as_bytes()).map_err(|e| Error::in_file(path, e));
        let path = trace.map(c_string).transpose()?;
        let path = path.as_deref().map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: the function takes nothing.
        let handle = unsafe { (self.new)() };
        let trace = trace.map(Path::to_owned).unwrap_or_default();
        let mut instance = Instance { library: self, wrapper, handle, trace, failure: None };
        // SAFETY: the handle is fresh, and the path is null or outlives the call.
        unsafe { instance.note_failure((self.start)(handle, self.makers[index], seed, path))? };
        Ok(instance)
    }
}

pub struct Instance<'a> {
    library: &'a Library,
    wrapper: &'a Wrapper,
    handle: Handle,
    trace: PathBuf,
    failure: Option<Error>,
}

impl Instance<'_> {
    /// # Safety
    /// `message` is what this thread's last call to the shim gave.
    unsafe fn note_failure(&mut self, message: Message) -> Result<()> {
        if message.is_null() {
            return Ok(());
        }
        // SAFETY: the shim keeps the string until the thread's next call.
        let printed = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        Err(self.failure.insert(stopped(&self.wrapper.name, &printed)).clone())
    }
}

impl Device for Instance<'_> {
    fn cycle(&mut self, inputs: &[u32], outputs: &mut [u32]) -> Result<Option<usize>> {
        self.wrapper.check(inputs, outputs);
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        // SAFETY: the instance has started and not failed, and the slices fit its ports.
        unsafe {
            self.note_failure((self.library.cycle)(self.handle, inputs.as_ptr(), outputs.as_mut_ptr()))?
        };
        Ok(None)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        // SAFETY: the handle lives until `drop`.
        match unsafe { (self.library.flush)(self.handle) } {
            0 => Ok(()),
            errno => Err(Error::in_file(&self.trace, io::Error::from_raw_os_error(errno))),
        }
    }
}

impl Drop for Instance<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        unsafe { (self.library.delete)(self.handle) }
    }
}
