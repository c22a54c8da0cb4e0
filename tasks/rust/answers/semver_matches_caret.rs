#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(requirement: &str, version: &str) -> bool {
        matches_caret(&requirement.parse().unwrap(), &version.parse().unwrap())
    }

    #[test]
    fn partial_requirements() {
        assert!(accepts("^3", "3.9.0"));
        assert!(!accepts("^3", "4.0.0"));
        assert!(accepts("^1.4", "1.4.0"));
        assert!(accepts("^1.4", "1.5.0"));
        assert!(!accepts("^1.4", "1.3.0"));
        assert!(accepts("^0.4", "0.4.8"));
        assert!(!accepts("^0.4", "0.5.0"));
    }

    #[test]
    fn from_version_one_any_later_minor_matches() {
        assert!(accepts("^1.4.2", "1.5.0"));
        assert!(!accepts("^1.4.2", "1.3.9"));
        assert!(accepts("^1.4.2", "1.4.3"));
        assert!(!accepts("^1.4.2", "1.4.1"));
    }

    #[test]
    fn before_version_one_the_first_nonzero_part_is_fixed() {
        assert!(!accepts("^0.1.2", "0.2.2"));
        assert!(accepts("^0.1.2", "0.1.3"));
        assert!(!accepts("^0.1.2", "0.1.1"));
        assert!(!accepts("^0.0.2", "0.0.3"));
        assert!(!accepts("^0.0.2", "0.1.2"));
        assert!(accepts("^0.0.2", "0.0.2"));
    }

    #[test]
    fn the_prerelease_breaks_a_tie() {
        assert!(accepts("^1.4.2-b", "1.4.2-b"));
        assert!(!accepts("^1.4.2-b", "1.4.2-a"));
        assert!(accepts("^0.1.2-b", "0.1.2"));
    }
}
