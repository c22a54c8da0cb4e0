//! Linked into a repository's own tests while they are traced. LLVM may not know a function that a macro rewrote,
//! so such a function calls `reach`, which adds a line to the file that `XREPOTEST_REPORT` named at build time.
#![feature(core_intrinsics, const_eval_select)]

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const NOT_YET: AtomicBool = AtomicBool::new(false);
static REACHED: [AtomicBool; 1 << 16] = [NOT_YET; 1 << 16];

pub const fn reach(function: usize) {
    const fn at_compile_time(_: usize) {}
    std::intrinsics::const_eval_select((function,), at_compile_time, at_run_time)
}

fn at_run_time(function: usize) {
    if REACHED[function].swap(true, Relaxed) {
        return;
    }
    if let Ok(mut report) = std::fs::OpenOptions::new().create(true).append(true).open(env!("XREPOTEST_REPORT")) {
        let _ = report.write_all(format!("{{\"reached\": {function}}}\n").as_bytes());
    }
}
