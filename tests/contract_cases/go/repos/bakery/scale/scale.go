//go:build cgo

package scale

// static int tare(int grams) { return grams - 20; }
import "C"

func Net(grams int) int {
	if grams < 20 {
		return 0
	}
	return int(C.tare(C.int(grams)))
}
