development:
  database:
    name: shop_dev
    pool_size: 4
staging:
  database:
    name: shop_stage
    pool_size: 18
production:
  database:
    name: shop
    pool_size: 64
