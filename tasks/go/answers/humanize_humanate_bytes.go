package humanize

import "testing"

func TestHumanateBytes(t *testing.T) {
	rows := []struct {
		size uint64
		base float64
		want string
	}{
		{0, 1000, "0 B"},
		{9, 1000, "9 B"},
		{10, 1000, "10 b"},
		{999, 1000, "999 b"},
		{1049, 1000, "1.0 k"},
		{1050, 1000, "1.1 k"},
		{9949, 1000, "9.9 k"},
		{9950, 1000, "10 k"},
		{1536, 1024, "1.5 k"},
		{47300000, 1000, "47 m"},
	}
	for _, row := range rows {
		if got := humanateBytes(row.size, row.base, []string{"b", "k", "m"}); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
