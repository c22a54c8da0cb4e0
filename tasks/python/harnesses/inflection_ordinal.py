import unittest

from fut_module import ordinal, reference_ordinal


class TestOrdinal(unittest.TestCase):
    def test_whole_numbers(self):
        for number in range(-250, 1250):
            self.assertEqual(ordinal(number), reference_ordinal(number), number)

    def test_other_kinds_of_number(self):
        for number in ("21", "-112", 2.9, -3.5, True, 10**20 + 2):
            self.assertEqual(ordinal(number), reference_ordinal(number), number)
