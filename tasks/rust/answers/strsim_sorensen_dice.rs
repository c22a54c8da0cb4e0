#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitespace_is_ignored() {
        assert_eq!(sorensen_dice("a b", "ab\t"), 1.0);
        assert_eq!(sorensen_dice("q", " q"), 1.0);
    }

    #[test]
    fn a_single_letter_has_no_bigram() {
        assert_eq!(sorensen_dice("a", "ab"), 0.0);
        assert_eq!(sorensen_dice("ab", ""), 0.0);
        assert_eq!(sorensen_dice("a", "b"), 0.0);
    }

    #[test]
    fn scores_the_shared_bigrams() {
        assert_eq!(sorensen_dice("ab", "abcd"), 0.5);
        assert_eq!(sorensen_dice("abcd", "cd"), 0.5);
        assert_eq!(sorensen_dice("abcde", "xbcdy"), 0.5);
    }

    #[test]
    fn a_bigram_is_matched_only_as_often_as_it_occurs() {
        assert_eq!(sorensen_dice("aa", "aaaa"), 0.5);
        assert_eq!(sorensen_dice("aaa", "aaaa"), 0.8);
    }
}
