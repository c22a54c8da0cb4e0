#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(requirement: &str, version: &str) -> bool {
        matches_req(&requirement.parse().unwrap(), &version.parse().unwrap())
    }

    #[test]
    fn every_comparator_must_match() {
        assert!(accepts(">=2, <5", "3.0.0"));
        assert!(!accepts(">=2, <5", "5.0.0"));
        assert!(!accepts(">=2, <5", "1.9.0"));
        assert!(accepts("*", "8.0.0"));
    }

    #[test]
    fn a_prerelease_needs_a_comparator_for_the_same_version() {
        assert!(accepts("<5, >=3.0.0-a", "3.0.0-b"));
        assert!(!accepts("<5, >=3.0.0-a", "3.0.1-b"));
        assert!(!accepts("*", "3.0.0-b"));
    }
}
