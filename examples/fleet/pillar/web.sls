sites:
  shop: {port: 8001}
  blog: {port: 8002, aliases: [news]}
