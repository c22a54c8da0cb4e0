#[cfg(test)]
mod tests {
    use super::*;

    fn table(slots: &[(usize, u32)]) -> GrowingHashmapChar<u8> {
        let mut table = GrowingHashmapChar::default();
        table.allocate();
        for &(slot, key) in slots {
            table.map.as_mut().unwrap()[slot] = GrowingHashmapMapElemChar { key, value: 1 };
        }
        table
    }

    #[test]
    fn the_first_slot_is_the_masked_key() {
        assert_eq!(table(&[]).lookup(11), 3);
        assert_eq!(table(&[(3, 11)]).lookup(11), 3);
    }

    #[test]
    fn a_collision_moves_to_the_second_slot() {
        assert_eq!(table(&[(2, 2)]).lookup(10), 5);
        assert_eq!(table(&[(2, 2), (5, 10)]).lookup(10), 5);
    }

    #[test]
    fn later_slots_depend_on_the_high_bits() {
        assert_eq!(table(&[(2, 2), (5, 5)]).lookup(42), 3);
        assert_eq!(table(&[(2, 2), (5, 5)]).lookup(74), 4);
    }
}
