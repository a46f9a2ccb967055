import unittest

from shipping import shipping_cost


class ShippingTest(unittest.TestCase):
    def test_small_order(self):
        self.assertEqual(shipping_cost(20), 5)

    def test_threshold(self):
        self.assertEqual(shipping_cost(50), 0)


if __name__ == "__main__":
    unittest.main()
