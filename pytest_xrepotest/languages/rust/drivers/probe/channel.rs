//! The connection to the harness. Its path is fixed at build time, so a test that changes its environment is still seen.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::unix::fs::MetadataExt;
use std::os::unix::io::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;

/// Every record holds it, which tells ours from those of a test that connects by itself.
const KEY: u64 = decimal(env!("XREPOTEST_KEY"));
const DUPLICATE_AND_CLOSE_ON_EXEC: i32 = 1030;
const NO_SIGNAL: i32 = 0x4000;
/// Out of the way of the test's own files.
const LOWEST_DESCRIPTOR: i32 = 200;

static mut GREETING: [u8; 1 << 22] = [0; 1 << 22];
static CONNECTION: Mutex<Option<Connection>> = Mutex::new(None);

extern "C" {
    fn fcntl(descriptor: i32, command: i32, ...) -> i32;
    fn recv(descriptor: i32, buffer: *mut u8, size: usize, flags: i32) -> isize;
    #[link_name = "send"]
    fn send_bytes(descriptor: i32, buffer: *const u8, size: usize, flags: i32) -> isize;
}

struct Connection {
    descriptor: i32,
    inode: u64,
    process: u32,
    /// Empty in the test's own processes.
    secret: &'static str,
}

impl Connection {
    fn new() -> Option<Connection> {
        let stream = UnixStream::connect(env!("XREPOTEST_CHANNEL")).ok()?;
        let mut descriptor = unsafe { fcntl(stream.as_raw_fd(), DUPLICATE_AND_CLOSE_ON_EXEC, LOWEST_DESCRIPTOR) };
        if descriptor < 0 {
            descriptor = ManuallyDrop::new(stream).as_raw_fd();
        }
        Some(Connection { descriptor, inode: inode_of(descriptor), process: std::process::id(), secret: "" })
    }

    /// It is not after a fork, or if the test has put something else in its place to read the secret.
    fn is_ours(&self) -> bool {
        self.process == std::process::id() && self.inode == inode_of(self.descriptor)
    }
}

/// Connects, and returns the request.
pub fn open() -> Option<&'static str> {
    let mut connection = Connection::new()?;
    let (buffer, mut size) = (unsafe { &mut *std::ptr::addr_of_mut!(GREETING) }, 0);
    while size == 0 || buffer[size - 1] != b'\n' {
        match unsafe { recv(connection.descriptor, buffer.as_mut_ptr().add(size), buffer.len() - size, 0) } {
            more if more > 0 => size += more as usize,
            _ => return None,
        }
    }
    let mut line = std::str::from_utf8(&buffer[..size - 1]).ok()?;
    if next_word(&mut line) == "run" {
        connection.secret = next_word(&mut line);
    }
    *CONNECTION.lock().ok()? = Some(connection);
    Some(line)
}

/// Whether this is the process that the harness started.
pub fn is_first() -> bool {
    matches!(CONNECTION.lock().as_deref(), Ok(Some(each)) if !each.secret.is_empty() && each.is_ours())
}

pub fn send(members: fmt::Arguments) {
    let Ok(mut held) = CONNECTION.lock() else { return };
    let Some(connection) = held.as_mut() else { return };
    if !connection.is_ours() {
        let Some(another) = Connection::new() else { return };
        *connection = another;
    }
    let mut line = Line { descriptor: connection.descriptor, bytes: [0; 1024], size: 0 };
    let space = if connection.secret.is_empty() { "" } else { " " };
    // The first line break ends whatever a test has written to this descriptor.
    let _ = writeln!(line, "\n{}{space}{{\"key\": {}, {members}}}", connection.secret, KEY);
    line.flush();
}

/// Takes the text up to a space.
pub fn next_word(text: &mut &'static str) -> &'static str {
    let mut end = 0;
    while end < text.len() && text.as_bytes()[end] != b' ' {
        end += 1;
    }
    let (word, rest) = text.split_at(end);
    *text = if rest.is_empty() { rest } else { rest.split_at(1).1 };
    word
}

pub const fn decimal(digits: &str) -> u64 {
    let (mut value, mut at) = (0, 0);
    while at < digits.len() {
        value = 10 * value + (digits.as_bytes()[at] - b'0') as u64;
        at += 1;
    }
    value
}

/// Shows bytes in hexadecimal, which needs no escapes.
pub struct Hex<'a>(pub &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for byte in self.0 {
            write!(out, "{byte:02x}")?;
        }
        Ok(())
    }
}

struct Line {
    descriptor: i32,
    bytes: [u8; 1024],
    size: usize,
}

impl Line {
    fn flush(&mut self) {
        let mut sent = 0;
        while sent < self.size {
            match unsafe { send_bytes(self.descriptor, self.bytes.as_ptr().add(sent), self.size - sent, NO_SIGNAL) } {
                more if more > 0 => sent += more as usize,
                _ if std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        self.size = 0;
    }
}

impl fmt::Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            if self.size == self.bytes.len() {
                self.flush();
            }
            self.bytes[self.size] = byte;
            self.size += 1;
        }
        Ok(())
    }
}

fn inode_of(descriptor: i32) -> u64 {
    match ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }).metadata() {
        Ok(found) => found.ino(),
        Err(_) => 0,
    }
}
