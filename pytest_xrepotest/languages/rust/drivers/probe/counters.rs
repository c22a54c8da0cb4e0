//! Reports how often each region of the focal function ran, from LLVM's counters and the program's own coverage map.
//! LLVM describes both under "Code Coverage Mapping Format" and "Instrumentation Profile Format".

use crate::channel::Hex;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const RECORD_HEADER: usize = 28;
/// The start of a region that has two counters.
const BRANCH: u64 = 4 << 3;

/// The hidden line: a counter among the others, which no code counts.
#[link_section = "__llvm_prf_cnts"]
static CANARY: AtomicU64 = AtomicU64::new(0);

// A program that is built without coverage lacks these.
extern "C" {
    #[linkage = "extern_weak"]
    static __llvm_profile_begin_data: Option<extern "C" fn() -> *const u8>;
    #[linkage = "extern_weak"]
    static __llvm_profile_end_data: Option<extern "C" fn() -> *const u8>;
    #[linkage = "extern_weak"]
    static __llvm_profile_get_num_data: Option<extern "C" fn(*const u8, *const u8) -> u64>;
}

/// Reports each function that has a region on these lines. Which file that is in, only the harness can unpack.
pub fn report(lines: (u64, u64)) -> Option<()> {
    if lines.1 == 0 {
        return None;
    }
    let program = File::open("/proc/self/exe").ok()?;
    let (files, functions) = (section(&program, b"__llvm_covmap\0")?, section(&program, b"__llvm_covfun\0")?);
    let mut at = 0;
    while at + RECORD_HEADER <= functions.len() {
        let end = at + RECORD_HEADER + number(&functions, at + 8, 4) as usize;
        let (name, hash) = (number(&functions, at, 8), number(&functions, at + 12, 8));
        let mapping = &functions[at + RECORD_HEADER..end];
        if !mapping.is_empty() && touches(&mut Reader(mapping), lines) {
            let (files, mapping, counts) = (number(&functions, at + 20, 8), Hex(mapping), Hex(counts(name, hash)));
            record!(r#""function": {name}, "files": {files}, "mapping": "{mapping}", "counts": "{counts}""#);
        }
        at = (end + 7) / 8 * 8;
    }
    record!(r#""file_lists": "{}", "hidden_line": {}"#, Hex(&files), CANARY.load(Relaxed));
    Some(())
}

fn touches(mapping: &mut Reader, lines: (u64, u64)) -> bool {
    let files = mapping.next();
    mapping.skip(files);
    let expressions = mapping.next();
    mapping.skip(2 * expressions);
    // rustc keeps a function's regions in its first file.
    let (mut left, mut line) = (mapping.next(), 0);
    while left > 0 {
        if mapping.next() == BRANCH {
            mapping.skip(2);
        }
        line += mapping.next();
        mapping.skip(1);
        if line + mapping.next() >= lines.0 && line <= lines.1 {
            return true;
        }
        mapping.skip(1);
        left -= 1;
    }
    false
}

/// A function's counters. It has none if it was never compiled to code.
fn counts(name: u64, hash: u64) -> &'static [u8] {
    unsafe {
        let (Some(begin), Some(end)) = (__llvm_profile_begin_data, __llvm_profile_end_data) else { return &[] };
        let Some(count) = __llvm_profile_get_num_data else { return &[] };
        let (mut entry, end) = (begin(), end());
        let size = (end as u64 - entry as u64).checked_div(count(entry, end)).unwrap_or(0) as usize;
        while entry < end {
            if *(entry as *const u64) == name && *(entry.add(8) as *const u64) == hash {
                // The number of counters follows the pointers, of which newer versions have one more.
                let counters = *(entry.add(if size < 56 { 40 } else { 48 }) as *const u32) as usize;
                return std::slice::from_raw_parts(entry.wrapping_offset(*(entry.add(16) as *const isize)), 8 * counters);
            }
            entry = entry.add(size);
        }
        &[]
    }
}

/// The content of a section of a 64-bit ELF file.
fn section(program: &File, name: &[u8]) -> Option<Vec<u8>> {
    let header = read(program, 0, 64)?;
    let table = read(program, number(&header, 40, 8), 64 * number(&header, 60, 2))?;
    let content = |entry: usize| read(program, number(&table, entry + 24, 8), number(&table, entry + 32, 8));
    let (names, mut entry) = (content(64 * number(&header, 62, 2) as usize)?, 0);
    while entry < table.len() {
        if names[number(&table, entry, 4) as usize..].starts_with(name) {
            return content(entry);
        }
        entry += 64;
    }
    None
}

fn read(file: &File, offset: u64, size: u64) -> Option<Vec<u8>> {
    let mut content = vec![0; size as usize];
    file.read_exact_at(&mut content, offset).ok()?;
    Some(content)
}

fn number(bytes: &[u8], at: usize, mut size: usize) -> u64 {
    let mut value = 0;
    while size > 0 {
        size -= 1;
        value = value << 8 | bytes[at + size] as u64;
    }
    value
}

/// Reads numbers in LEB128, and zeros after their end.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn next(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        while let [byte, rest @ ..] = self.0 {
            self.0 = rest;
            value |= ((*byte & 127) as u64) << shift;
            shift += 7;
            if *byte < 128 {
                break;
            }
        }
        value
    }

    fn skip(&mut self, mut count: u64) {
        while count > 0 {
            self.next();
            count -= 1;
        }
    }
}
