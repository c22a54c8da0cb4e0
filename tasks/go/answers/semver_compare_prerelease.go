package semver

import "testing"

func TestComparePrerelease(t *testing.T) {
	rows := []struct {
		left, right string
		want        int
	}{
		{"rc.4", "rc.4", 0},
		{"dev.9", "rc.1", -1},
		{"rc.10", "rc.9", 1},
		{"rc", "rc.0", -1},
		{"rc.1.b.7", "rc.1.b", 1},
		{"rc.2", "rc.1.5", 1},
	}
	for _, row := range rows {
		if got, back := comparePrerelease(row.left, row.right), comparePrerelease(row.right, row.left); got != row.want || back != -row.want {
			t.Errorf("%+v: got %d, and %d the other way", row, got, back)
		}
	}
}
