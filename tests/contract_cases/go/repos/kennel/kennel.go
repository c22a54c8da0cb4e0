// Package kennel has code that a test can reach without naming it.
package kennel

import (
	"fmt"
	"io"
	"runtime"
)

var Log string

var _ = note("loaded")

func note(event string) bool {
	Log += event
	return true
}

type Dog struct{ Kilos int }

func (Dog) Bark() string { return "woof" }

func (Dog) Write(food []byte) (int, error) { return len(food), nil }

func (Dog) ReadFrom(io.Reader) (int64, error) {
	note(" fed")
	return 0, nil
}

// Ration is a day's food in grams.
func Ration(dogs []Dog) int {
	grams := 0
	for _, dog := range dogs {
		if dog.Kilos > 20 {
			grams += 400
		} else {
			grams += 20 * dog.Kilos
		}
	}
	// The cook's share.
	return grams + 50
}

// where names the line of its own call to the runtime.
func where() string {
	_, file, line, _ := runtime.Caller(0)
	return fmt.Sprintf("%s:%d", file, line)
}

func (Dog) sit() {}

func Count(dogs []Dog) int { return len(dogs) }
