package courier

import "example.org/units"

// The package may use the names of packages for itself.
var os, reflect = "linux", true

func Metres(kilometres int) int {
	return kilometres * units.MetresInAKilometre
}
