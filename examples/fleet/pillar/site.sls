site: Example Bakery
