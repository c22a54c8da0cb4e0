package humanize

import "testing"

func TestOrdinal(t *testing.T) {
	rows := []struct {
		number int
		want   string
	}{
		{40, "40th"},
		{41, "41st"},
		{42, "42nd"},
		{43, "43rd"},
		{44, "44th"},
		{711, "711th"},
		{712, "712th"},
		{713, "713th"},
		{-1, "-1th"},
	}
	for _, row := range rows {
		if got := Ordinal(row.number); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
