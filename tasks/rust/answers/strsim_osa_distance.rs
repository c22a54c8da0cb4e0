#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_edits_cost_one_each() {
        assert_eq!(osa_distance("", "elm"), 3);
        assert_eq!(osa_distance("elm", ""), 3);
        assert_eq!(osa_distance("birch", "birch"), 0);
        assert_eq!(osa_distance("birch", "perch"), 2);
        assert_eq!(osa_distance("birch", "irch"), 1);
        assert_eq!(osa_distance("birc", "birch"), 1);
    }

    #[test]
    fn a_swap_of_neighbours_is_one_edit() {
        assert_eq!(osa_distance("form", "from"), 1);
        assert_eq!(osa_distance("on", "no"), 1);
        assert_eq!(osa_distance("éaxyz", "aéxzy"), 2);
    }

    #[test]
    fn a_swapped_pair_is_not_edited_again() {
        assert_eq!(osa_distance("to", "out"), 3);
    }
}
