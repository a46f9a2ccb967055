import unittest

from invoice import amount_due


class InvoiceTest(unittest.TestCase):
    def test_no_discount(self):
        self.assertEqual(amount_due(80, 0), 80)

    def test_discount(self):
        self.assertEqual(amount_due(200, 10), 180)


if __name__ == "__main__":
    unittest.main()
