import collections
import copy
import itertools

from fut_module import reference_update_in, update_in


def test_paths_old_and_new():
    nested = {"a": {"b": {"c": 1}, "x": 2}, "y": 3}
    paths = ("a", "y", "n", "ab", "ax", "an", "abc", "nm", "nab", "anm")
    options = ({}, {"default": 0}, {"factory": collections.OrderedDict})
    for path, named in itertools.product(paths, options):
        given = copy.deepcopy(nested)
        new = update_in(given, iter(path), repr, **named)
        assert repr(new) == repr(reference_update_in(copy.deepcopy(nested), iter(path), repr, **named))
        assert given == nested
