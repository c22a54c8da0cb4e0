module example.com/depot/stock

go 1.22
