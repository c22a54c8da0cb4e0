#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_positions_that_differ() {
        assert_eq!(generic_hamming(vec![1, 2, 3, 4], vec![1, 9, 3, 4]), Ok(1));
        assert_eq!(generic_hamming("stone".chars(), "shine".chars()), Ok(2));
        assert_eq!(generic_hamming("".chars(), "".chars()), Ok(0));
    }

    #[test]
    fn refuses_unequal_lengths() {
        let error = Err(StrSimError::DifferentLengthArgs);
        assert_eq!(generic_hamming(vec![1, 2], vec![1]), error);
        assert_eq!(generic_hamming(vec![1], vec![1, 2]), error);
    }
}
