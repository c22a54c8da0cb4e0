#[cfg(test)]
mod tests {
    use super::*;

    fn filled() -> GrowingHashmapChar<u32> {
        let mut table = GrowingHashmapChar::default();
        for &key in &[9, 18, 300] {
            *table.get_mut(key) = key + 1;
        }
        table
    }

    #[test]
    fn doubles_until_larger_than_asked() {
        for &(wanted, size) in &[(7, 8), (8, 16), (16, 32), (40, 64)] {
            let mut table = filled();
            table.grow(wanted);
            assert_eq!(table.map.as_ref().unwrap().len(), size);
            assert_eq!(table.mask as usize, size - 1);
        }
    }

    #[test]
    fn keeps_every_entry() {
        let mut table = filled();
        table.fill = 5;
        table.grow(20);
        assert_eq!([table.get(9), table.get(18), table.get(300), table.get(1)], [10, 19, 301, 0]);
        assert_eq!((table.used, table.fill), (3, 3));
    }
}
