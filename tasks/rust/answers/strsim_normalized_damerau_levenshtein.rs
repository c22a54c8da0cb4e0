#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_strings() {
        assert_eq!(normalized_damerau_levenshtein("", ""), 1.0);
        assert_eq!(normalized_damerau_levenshtein("", "ash"), 0.0);
        assert_eq!(normalized_damerau_levenshtein("ash", ""), 0.0);
    }

    #[test]
    fn divides_by_the_longer_length_in_characters() {
        assert_eq!(normalized_damerau_levenshtein("form", "from"), 0.75);
        assert_eq!(normalized_damerau_levenshtein("éé", "ééab"), 0.5);
        assert_eq!(normalized_damerau_levenshtein("yew", "yew"), 1.0);
    }
}
