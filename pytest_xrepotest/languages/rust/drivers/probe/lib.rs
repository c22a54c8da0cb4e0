//! Linked into every test program, of which it is the driver. It connects to the channel before `main`,
//! and the focal function calls `enter` first, which records the call and says which mutant is switched on.
#![feature(core_intrinsics, const_eval_select, linkage, test)]

extern crate test;

/// Sends the members of one JSON object. It allocates nothing, since the focal function may be the allocator.
macro_rules! record {
    ($($part:tt)*) => { crate::channel::send(format_args!($($part)*)) };
}

mod channel;
mod counters;
mod harness;
mod panics;
mod request;

pub use core::include;
use request::Request;
use std::intrinsics::const_eval_select;
use std::os::unix::io::AsRawFd;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static ENTERED: AtomicBool = AtomicBool::new(false);
static SWITCH: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);
static BUDGET: AtomicU64 = AtomicU64::new(u64::MAX);
const NOT_YET: AtomicBool = AtomicBool::new(false);
static REACHED: [AtomicBool; 1 << 16] = [NOT_YET; 1 << 16];

/// The number puts it before the constructors of other crates.
#[used]
#[link_section = ".init_array.00001"]
static START: extern "C" fn() = start;

extern "C" {
    fn __cxa_atexit(hook: extern "C" fn(usize), argument: usize, library: usize) -> i32;
    fn _exit(status: i32) -> !;
    fn dup2(from: i32, to: i32) -> i32;
    fn getenv(name: *const u8) -> *const u8;
}

/// The number of the version of the function that is switched on. Evaluation at compile time leaves no trace.
pub const fn enter() -> u64 {
    const fn at_compile_time() -> u64 {
        0
    }
    const_eval_select((), at_compile_time, enter_at_run_time)
}

/// Counts one turn of a loop.
pub const fn step() {
    const fn at_compile_time() {}
    const_eval_select((), at_compile_time, step_at_run_time)
}

/// Records that a numbered statement began, where LLVM cannot count the function's lines.
pub const fn reach(statement: usize) {
    const fn at_compile_time(_: usize) {}
    const_eval_select((statement,), at_compile_time, reach_at_run_time)
}

/// No version is switched on, so this process has been kept from the channel. It must not get the original.
pub fn refuse() -> ! {
    std::process::abort()
}

fn enter_at_run_time() -> u64 {
    if !ENTERED.swap(true, Relaxed) {
        record!(r#""entered": true"#);
    }
    step_at_run_time();
    SWITCH.load(Relaxed)
}

fn step_at_run_time() {
    if STEPS.fetch_add(1, Relaxed) == BUDGET.load(Relaxed) {
        record!(r#""exhausted": true"#);
        unsafe { _exit(1) }
    }
}

fn reach_at_run_time(statement: usize) {
    if !REACHED[statement].swap(true, Relaxed) {
        record!(r#""reached": {statement}"#);
    }
}

extern "C" fn start() {
    // While Cargo builds, a build script or a procedural macro may call the function.
    if unsafe { !getenv(b"XREPOTEST_OPTIONS\0".as_ptr()).is_null() } {
        return;
    }
    let Some(request) = channel::open().map(Request::keep) else { return };
    SWITCH.store(request.switch, Relaxed);
    BUDGET.store(request.steps, Relaxed);
    if channel::is_first() {
        request.set_limits();
        if request.job == "trial" {
            drop_output();
        }
    } else {
        record!(r#""began": true"#);
    }
    unsafe { __cxa_atexit(finish, 0, 0) };
}

fn drop_output() {
    if let Ok(nothing) = std::fs::OpenOptions::new().write(true).open("/dev/null") {
        unsafe { (dup2(nothing.as_raw_fd(), 1), dup2(nothing.as_raw_fd(), 2)) };
    }
}

extern "C" fn finish(_: usize) {
    record!(r#""steps": {}"#, STEPS.load(Relaxed));
    if let Some(request) = Request::kept() {
        counters::report(request.function);
    }
}
