package bakery

import "runtime"

// Batch is how many rolls fit on a tray.
var Batch = 1

func Trays(rolls int) int {
	if rolls <= 0 {
		return 0
	}
	return (rolls + Batch - 1) / Batch
}

func proofed(minutes int) bool { return minutes >= 45 }

// Callers names the functions that led here.
func Callers() (names []string) {
	for skip := 1; ; skip++ {
		counter, _, _, ok := runtime.Caller(skip)
		if !ok {
			return names
		}
		names = append(names, runtime.FuncForPC(counter).Name())
	}
}

type Loaf struct{ Grams int }

func NewLoaf(grams int) *Loaf {
	if grams < 0 {
		grams = 0
	}
	return &Loaf{grams}
}
