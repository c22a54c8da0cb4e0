//! Linked into every test program. The focal function calls `enter` first, which records the call
//! and says which mutant is switched on. Records are JSON lines in the file that `XREPOTEST_REPORT`
//! named when this crate was built, so a test that clears its environment is still seen.
#![feature(core_intrinsics, const_eval_select)]

use std::cell::Cell;
use std::intrinsics::const_eval_select;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Once;
use std::{env, fs, panic, thread};

static STARTED: Once = Once::new();
static MUTANT: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);
static BUDGET: AtomicU64 = AtomicU64::new(u64::MAX);
const NOT_YET: AtomicBool = AtomicBool::new(false);
static REACHED: [AtomicBool; 1 << 16] = [NOT_YET; 1 << 16];

thread_local!(static THREAD_HAS_ENTERED: Cell<bool> = const { Cell::new(false) });

extern "C" {
    fn atexit(hook: extern "C" fn()) -> i32;
    fn _exit(status: i32) -> !;
}

/// The number of the mutant that is switched on, or 0. Evaluation at compile time leaves no trace.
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

fn reach_at_run_time(statement: usize) {
    if !REACHED[statement].swap(true, Relaxed) {
        record("reached", statement);
    }
}

fn enter_at_run_time() -> u64 {
    // Set first: the focal function may be the allocator, which the lines below call.
    if !THREAD_HAS_ENTERED.replace(true) {
        STARTED.call_once(start);
        stop_after_a_failure();
    }
    step_at_run_time();
    MUTANT.load(Relaxed)
}

fn step_at_run_time() {
    if STEPS.fetch_add(1, Relaxed) == BUDGET.load(Relaxed) {
        record("exhausted", true);
        unsafe { _exit(1) }
    }
}

fn start() {
    record("entered", true);
    let Some(mutant) = number("XREPOTEST_MUTANT") else { return };
    MUTANT.store(mutant, Relaxed);
    BUDGET.store(number("XREPOTEST_STEPS").unwrap_or(u64::MAX), Relaxed);
    unsafe { atexit(record_steps) };
    if !thread::panicking() {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if let (Some(test), Some(place)) = (thread::current().name(), info.location()) {
                let (line, file) = (place.line(), place.file().replace('\\', "\\\\").replace('"', "\\\""));
                record("panic", format!(r#"{{"test": "{test}", "line": {line}, "file": "{file}"}}"#));
            }
            earlier(info);
        }));
    }
}

/// Stable libtest cannot stop at the first failure, but it gives each test a new thread.
fn stop_after_a_failure() {
    let Some(log) = env::var_os("XREPOTEST_STOP_ON") else { return };
    let results = fs::read_to_string(log).unwrap_or_default();
    if results.starts_with("failed ") || results.contains("\nfailed ") {
        unsafe { _exit(1) }
    }
}

extern "C" fn record_steps() {
    record("steps", STEPS.load(Relaxed));
}

fn number(variable: &str) -> Option<u64> {
    env::var(variable).ok()?.parse().ok()
}

fn record(key: &str, value: impl std::fmt::Display) {
    if let Ok(mut report) = fs::OpenOptions::new().create(true).append(true).open(env!("XREPOTEST_REPORT")) {
        let _ = report.write_all(format!("{{\"{key}\": {value}}}\n").as_bytes());
    }
}
