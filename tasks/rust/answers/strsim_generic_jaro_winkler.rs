#[cfg(test)]
mod tests {
    use super::*;

    fn assert_score(a: &str, b: &str, expected: f64) {
        let score = generic_jaro_winkler(&StringWrapper(a), &StringWrapper(b));
        assert!((score - expected).abs() < 1e-12, "{} and {} score {}", a, b, score);
    }

    #[test]
    fn a_shared_prefix_raises_a_high_score() {
        assert_score("abcd", "abcx", 5.0 / 6.0 + 0.3 / 6.0);
    }

    #[test]
    fn at_most_four_elements_of_the_prefix_count() {
        assert_score("abcdef", "abcdex", 8.0 / 9.0 + 0.4 / 9.0);
    }

    #[test]
    fn a_low_score_gets_no_bonus() {
        assert_score("abcd", "abxy", 2.0 / 3.0);
        assert_score("abc", "xyz", 0.0);
    }
}
