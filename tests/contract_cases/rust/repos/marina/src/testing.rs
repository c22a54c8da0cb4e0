#![deny(dead_code)]

use crate::berths::Boat;

macro_rules! fits {
    ($name:ident, $length:expr, $want:expr) => {
        mod $name {
            #[test]
            fn holds() {
                assert_eq!(crate::berths::fits(&crate::berths::Boat($length)), $want);
            }
        }
    };
}

pub fn dinghy() -> Boat {
    Boat(3)
}

impl Default for Boat {
    fn default() -> Self {
        Boat(1)
    }
}

#[test]
fn a_dinghy_is_cheap() {
    assert_eq!(crate::fee(dinghy().0), 9);
}
