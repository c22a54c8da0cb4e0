//! Stands between `main` and libtest, through the linker's `--wrap`. It picks the answer's tests and reports their results.

use crate::request::Request;
use crate::{channel, panics};
use std::any::Any;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use test::{Bencher, ShouldPanic, StaticBenchFn, StaticTestFn, TestDescAndFn};

type Returned = Result<(), String>;
type Ending = Result<Returned, Box<dyn Any + Send>>;

/// The answer's tests that are not ignored, in the order in which libtest runs them on its one thread.
static mut TESTS: Vec<&TestDescAndFn> = Vec::new();
/// The number of the test that is running, from 1.
pub static RUNNING: AtomicUsize = AtomicUsize::new(0);

// It is weak, as the probe is also in programs that are no tests.
extern "Rust" {
    #[link_name = concat!("__real_", env!("XREPOTEST_MAIN"))]
    #[linkage = "extern_weak"]
    static LIBTEST_MAIN: Option<fn(&[&TestDescAndFn])>;
}

#[export_name = concat!("__wrap_", env!("XREPOTEST_MAIN"))]
pub unsafe fn main(all: &[&'static TestDescAndFn]) {
    let Some(request) = Request::kept() else { crate::refuse() };
    let is_first = channel::is_first();
    let mut given: Vec<&TestDescAndFn> = Vec::new();
    panics::watch();
    for &test in all {
        if !request.is_answers(&test.desc) {
            continue;
        }
        if !is_first {
            given.push(test);
            continue;
        }
        record!(r#""test": "{}", "ignored": {}"#, test.desc.name.as_slice(), test.desc.ignore);
        if !test.desc.ignore {
            tests().push(test);
        }
        let testfn = if let StaticBenchFn(_) = test.testfn { StaticBenchFn(next_bench) } else { StaticTestFn(next_test) };
        given.push(Box::leak(Box::new(TestDescAndFn { desc: test.desc.clone(), testfn })));
    }
    if is_first {
        record!(r#""listed": true"#);
    }
    if !is_first || (request.job != "list" && !given.is_empty()) {
        LIBTEST_MAIN.unwrap()(&given);
    }
}

fn tests() -> &'static mut Vec<&'static TestDescAndFn> {
    unsafe { &mut *std::ptr::addr_of_mut!(TESTS) }
}

fn next_test() -> Returned {
    run_next(None)
}

fn next_bench(bencher: &mut Bencher) -> Returned {
    run_next(Some(bencher))
}

fn run_next(mut bencher: Option<&mut Bencher>) -> Returned {
    let number = RUNNING.fetch_add(1, Relaxed) + 1;
    let test = tests()[number - 1];
    let (ending, passed) = observe(number, test.desc.should_panic, &mut || match (&test.testfn, &mut bencher) {
        (StaticTestFn(body), _) => body(),
        (StaticBenchFn(body), Some(bencher)) => body(bencher),
        _ => unreachable!(),
    });
    if !passed && matches!(Request::kept(), Some(request) if request.job == "trial") {
        unsafe { crate::_exit(101) }
    }
    if number == tests().len() {
        // The canary. It calls no panic hook, and libtest does not know of it, so no test or log shows it.
        let _ = observe(number + 1, ShouldPanic::No, &mut || resume_unwind(Box::new(())));
    }
    match ending {
        Ok(returned) => returned,
        Err(payload) => resume_unwind(payload),
    }
}

/// Whether a test passed is decided as libtest decides it.
fn observe(number: usize, expected: ShouldPanic, body: &mut dyn FnMut() -> Returned) -> (Ending, bool) {
    let ending = catch_unwind(AssertUnwindSafe(body));
    let passed = match (expected, &ending) {
        (ShouldPanic::No, Ok(Ok(()))) | (ShouldPanic::Yes, Err(_)) => true,
        (ShouldPanic::YesWithMessage(part), Err(payload)) => {
            matches!(panics::message(&**payload), Some(message) if message.contains(part))
        }
        _ => false,
    };
    if channel::is_first() {
        match panics::latest() {
            Some(place) if ending.is_err() => record!(r#""ended": {number}, "passed": {passed}, "at": {place}"#),
            _ => record!(r#""ended": {number}, "passed": {passed}"#),
        }
    }
    (ending, passed)
}
