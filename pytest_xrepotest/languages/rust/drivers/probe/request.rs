//! What the harness asks of a run. `driving.py` writes it.

use crate::channel::{decimal, next_word};

const CPU_SECONDS: i32 = 0;
const DATA_BYTES: i32 = 2;

static mut KEPT: Option<Request> = None;

extern "C" {
    fn getrlimit(resource: i32, limits: *mut [usize; 2]) -> i32;
    fn setrlimit(resource: i32, limits: *const [usize; 2]) -> i32;
}

pub struct Request {
    /// `list`, `judge` or `trial`.
    pub job: &'static str,
    pub switch: u64,
    pub steps: u64,
    seconds: u64,
    memory: u64,
    /// The first and the last line to report coverage for.
    pub function: (u64, u64),
    /// The first and the last line of the answer in `file`.
    answer: (u64, u64),
    /// The tests that the program has without an answer, between commas.
    foreign: &'static str,
    file: &'static str,
}

impl Request {
    /// Call it once, before any thread starts.
    pub fn keep(mut line: &'static str) -> &'static Request {
        let job = next_word(&mut line);
        let mut number = || decimal(next_word(&mut line));
        let (switch, steps, seconds, memory) = (number(), number(), number(), number());
        let (function, answer) = ((number(), number()), (number(), number()));
        let foreign = next_word(&mut line);
        let request = Request { job, switch, steps, seconds, memory, function, answer, foreign, file: line };
        unsafe { (*std::ptr::addr_of_mut!(KEPT)).insert(request) }
    }

    pub fn kept() -> Option<&'static Request> {
        unsafe { (*std::ptr::addr_of!(KEPT)).as_ref() }
    }

    pub fn set_limits(&self) {
        lower(CPU_SECONDS, self.seconds as usize);
        lower(DATA_BYTES, self.memory as usize);
    }

    /// A macro's tests are placed where the macro is defined, so the place alone does not tell.
    pub fn is_answers(&self, test: &test::TestDesc) -> bool {
        let line = test.start_line as u64;
        let is_placed = test.source_file == self.file && self.answer.0 <= line && line <= self.answer.1;
        is_placed || !self.foreign.contains(&format!(",{},", test.name.as_slice()))
    }
}

/// 0 leaves a limit as it is.
fn lower(resource: i32, most: usize) {
    let mut limits = [0; 2];
    if most > 0 && unsafe { getrlimit(resource, &mut limits) } == 0 && most < limits[0] {
        unsafe { setrlimit(resource, &[most, limits[1]]) };
    }
}
