pub struct Boat(pub u32);

#[cfg(test)]
fn longest() -> u32 {
    12
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_fits(boat: Boat) {
        assert!(fits(&boat));
    }

    #[test]
    fn the_longest_fits() {
        assert_fits(Boat(longest()));
    }

    #[test]
    fn berth_one_is_free() {
        assert!(is_free(1));
    }

    fits!(a_ferry, 13, false);
}

pub fn fits(boat: &Boat) -> bool {
    if boat.0 > 12 {
        return false;
    }
    true
}

pub fn is_free(berth: u32) -> bool {
    berth % 2 == 0
}

// Its call makes real code too, so it cannot be taken out.
macro_rules! pontoon {
    ($name:ident) => {
        pub struct $name;

        #[test]
        fn no_boat_is_long() {
            assert!(!fits(&Boat(0)));
        }
    };
}

pontoon!(East);
