package humanize

import (
	"math"
	"testing"
)

func TestComputeSI(t *testing.T) {
	rows := []struct {
		input, value float64
		prefix       string
	}{
		{0, 0, ""},
		{1, 1, ""},
		{470, 470, ""},
		{4700, 4.7, "k"},
		{1e6, 1, "M"},
		{1e15, 1, "P"},
		{-33e9, -33, "G"},
		{0.25, 250, "m"},
	}
	for _, row := range rows {
		value, prefix := ComputeSI(row.input)
		if !(math.Abs(value-row.value) < 1e-9) || prefix != row.prefix {
			t.Errorf("%v: got %v, %q", row.input, value, prefix)
		}
	}
}
