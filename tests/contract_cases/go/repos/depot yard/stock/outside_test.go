package stock_test

import "example.org/not/installed"

var _ = installed.Thing
