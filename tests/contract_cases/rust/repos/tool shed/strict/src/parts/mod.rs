//! Parts of tools.

/// Handles.
pub mod handle {
    fn grip(width: u8) -> u8 {
        width / 2 + 1
    }

    /// Whether a hand fits.
    pub fn fits(width: u8) -> bool {
        grip(width) < 6
    }
}

/// A saw.
pub struct Saw(pub u8);
/// A file.
pub struct File(pub u8);

impl Saw {
    /// After one use.
    pub fn worn(&self) -> u8 {
        self.0 - 2
    }
}

impl File {
    /// After one use.
    pub fn worn(&self) -> u8 {
        self.0 - 1
    }
}
