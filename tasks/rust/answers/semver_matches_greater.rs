#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(requirement: &str, version: &str) -> bool {
        matches_greater(&requirement.parse().unwrap(), &version.parse().unwrap())
    }

    #[test]
    fn the_first_part_that_differs_decides() {
        assert!(accepts(">4.5.6", "5.0.0"));
        assert!(!accepts(">4.5.6", "3.9.9"));
        assert!(accepts(">4.5.6", "4.6.0"));
        assert!(!accepts(">4.5.6", "4.4.9"));
        assert!(accepts(">4.5.6", "4.5.7"));
        assert!(!accepts(">4.5.6", "4.5.5"));
    }

    #[test]
    fn a_missing_part_covers_all_its_values() {
        assert!(!accepts(">4", "4.9.9"));
        assert!(!accepts(">4.5", "4.5.9"));
    }

    #[test]
    fn the_prerelease_breaks_a_tie() {
        assert!(!accepts(">4.5.6", "4.5.6"));
        assert!(accepts(">4.5.6-a", "4.5.6-b"));
        assert!(!accepts(">4.5.6-b", "4.5.6-a"));
    }
}
