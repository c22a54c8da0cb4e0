package semver

import "testing"

func TestComparePrePart(t *testing.T) {
	rows := []struct {
		left, right string
		want        int
	}{
		{"rc", "rc", 0},
		{"", "", 0},
		{"", "0", -1},
		{"", "rc", -1},
		{"rc", "dev", 1},
		{"99", "-a", -1},
		{"99", "a", -1},
		{"100", "99", 1},
	}
	for _, row := range rows {
		if got, back := comparePrePart(row.left, row.right), comparePrePart(row.right, row.left); got != row.want || back != -row.want {
			t.Errorf("%+v: got %d, and %d the other way", row, got, back)
		}
	}
}
