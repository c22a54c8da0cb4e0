#[cfg(test)]
mod tests {
    use super::*;

    fn distance(a: &str, b: &str) -> usize {
        generic_levenshtein(&a.as_bytes().to_vec(), &b.as_bytes().to_vec())
    }

    #[test]
    fn an_empty_side_costs_the_length_of_the_other() {
        assert_eq!(distance("", ""), 0);
        assert_eq!(distance("", "oak"), 3);
        assert_eq!(distance("pine", ""), 4);
    }

    #[test]
    fn each_edit_costs_one() {
        assert_eq!(distance("plank", "plank"), 0);
        assert_eq!(distance("plank", "blank"), 1);
        assert_eq!(distance("plank", "plan"), 1);
        assert_eq!(distance("lank", "plank"), 1);
        assert_eq!(distance("plank", "lank"), 1);
        assert_eq!(distance("plan", "plank"), 1);
    }

    #[test]
    fn a_swap_is_two_edits() {
        assert_eq!(distance("form", "from"), 2);
    }
}
