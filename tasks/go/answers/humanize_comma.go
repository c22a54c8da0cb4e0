package humanize

import (
	"math"
	"testing"
)

func TestComma(t *testing.T) {
	rows := []struct {
		value int64
		want  string
	}{
		{0, "0"},
		{-1, "-1"},
		{999, "999"},
		{1000, "1,000"},
		{4005067, "4,005,067"},
		{-73421, "-73,421"},
		{math.MaxInt64, "9,223,372,036,854,775,807"},
		{math.MinInt64, "-9,223,372,036,854,775,808"},
	}
	for _, row := range rows {
		if got := Comma(row.value); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
