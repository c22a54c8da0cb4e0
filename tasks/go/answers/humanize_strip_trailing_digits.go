package humanize

import "testing"

func TestStripTrailingDigits(t *testing.T) {
	rows := []struct {
		text   string
		digits int
		want   string
	}{
		{"718", 1, "718"},
		{"7.1828", -1, "7"},
		{"7.1828", 0, "7"},
		{"7.1828", 1, "7.1"},
		{"7.1828", 3, "7.182"},
		{"7.1828", 4, "7.1828"},
		{"7.1828", 9, "7.1828"},
		{".25", 1, ".2"},
	}
	for _, row := range rows {
		if got := stripTrailingDigits(row.text, row.digits); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
