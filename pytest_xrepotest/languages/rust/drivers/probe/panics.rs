//! Reports every panic, caught or not. The linker's `--wrap` keeps our hook in front of any that a test sets.

use crate::channel::Hex;
use crate::harness::RUNNING;
use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::panic::{Location, PanicInfo};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Hook = Box<dyn Fn(&PanicInfo) + Sync + Send>;

const UNUSED: AtomicU64 = AtomicU64::new(0);
/// A test may panic very often, in a few ways.
static REPORTED: [AtomicU64; 1024] = [UNUSED; 1024];

thread_local!(static LATEST: Cell<Option<Place>> = const { Cell::new(None) });

// They are weak, as only test programs are linked with `--wrap`.
extern "Rust" {
    #[link_name = concat!("__real_", env!("XREPOTEST_SET_HOOK"))]
    #[linkage = "extern_weak"]
    static SET_HOOK: Option<fn(Hook)>;
    #[link_name = concat!("__real_", env!("XREPOTEST_TAKE_HOOK"))]
    #[linkage = "extern_weak"]
    static TAKE_HOOK: Option<fn() -> Hook>;
}

#[derive(Clone, Copy)]
pub struct Place(&'static Location<'static>);

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, r#"["{}", {}, {}]"#, Hex(self.0.file().as_bytes()), self.0.line(), self.0.column())
    }
}

#[export_name = concat!("__wrap_", env!("XREPOTEST_SET_HOOK"))]
pub unsafe fn set_hook(hook: Hook) {
    SET_HOOK.unwrap()(Box::new(move |panic| {
        note(panic);
        hook(panic);
    }));
}

#[export_name = concat!("__wrap_", env!("XREPOTEST_TAKE_HOOK"))]
pub unsafe fn take_hook() -> Hook {
    let taken = TAKE_HOOK.unwrap()();
    watch();
    taken
}

pub fn watch() {
    unsafe { set_hook(TAKE_HOOK.unwrap()()) }
}

/// Of this thread.
pub fn latest() -> Option<Place> {
    LATEST.with(Cell::get)
}

pub fn message(payload: &(dyn Any + Send)) -> Option<&str> {
    match payload.downcast_ref::<String>() {
        Some(text) => Some(text),
        None => payload.downcast_ref::<&str>().copied(),
    }
}

/// Panics are of one kind if they are in one test, and their messages differ only in numbers.
fn note(panic: &PanicInfo) {
    // The compiler puts every location in static memory.
    let Some(location) = panic.location() else { return };
    let place = Place(unsafe { std::mem::transmute(location) });
    LATEST.set(Some(place));
    let mut kind = RUNNING.load(Relaxed) as u64 + 1;
    for &byte in message(panic.payload()).unwrap_or("").as_bytes() {
        if !byte.is_ascii_digit() {
            kind = (kind ^ byte as u64).wrapping_mul(0x100_0000_01b3);
        }
    }
    let mark = kind ^ (place.0 as *const Location as u64);
    if REPORTED[(mark % 1021) as usize].swap(mark, Relaxed) != mark {
        record!(r#""panic": {kind}, "at": {place}"#);
    }
}
