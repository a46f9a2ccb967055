import unittest

from scores import average, best


class ScoresTest(unittest.TestCase):
    def test_average(self):
        self.assertEqual(average([2, 4]), 3)

    def test_no_scores(self):
        self.assertEqual(average([]), 0)

    def test_best(self):
        self.assertEqual(best([2, 4]), 4)


if __name__ == "__main__":
    unittest.main()
