#[cfg(test)]
mod tests {
    use super::*;

    fn order(left: &str, right: &str) -> Ordering {
        Ord::cmp(&Prerelease::new(left).unwrap(), &Prerelease::new(right).unwrap())
    }

    fn assert_before(earlier: &str, later: &str) {
        assert_eq!((order(earlier, later), order(later, earlier)), (Ordering::Less, Ordering::Greater));
    }

    #[test]
    fn a_release_comes_after_its_prereleases() {
        assert_before("zz", "");
        assert_eq!(order("", ""), Ordering::Equal);
    }

    #[test]
    fn numbers_compare_by_value_and_come_before_words() {
        assert_before("9", "10");
        assert_before("41", "42");
        assert_before("999", "-");
        assert_before("ab", "b");
    }

    #[test]
    fn more_segments_come_later() {
        assert_before("rc", "rc.0");
        assert_before("rc.1.z", "rc.2");
        assert_eq!(order("rc.1", "rc.1"), Ordering::Equal);
    }
}
