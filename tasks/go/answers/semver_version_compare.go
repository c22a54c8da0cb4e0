package semver

import "testing"

func TestCompare(t *testing.T) {
	rows := []struct {
		left, right string
		want        int
	}{
		{"3.0.0", "2.9.9", 1},
		{"2.3.9", "2.10.0", -1},
		{"2.3.5", "2.3.4", 1},
		{"2.3.4+a", "2.3.4+b", 0},
		{"2.3.4", "2.3.4-rc", 1},
		{"2.3.4-rc.2", "2.3.4-rc.11", -1},
		{"2.3.4-rc", "2.3.4-rc", 0},
	}
	for _, row := range rows {
		left, right := MustParse(row.left), MustParse(row.right)
		if got, back := left.Compare(right), right.Compare(left); got != row.want || back != -row.want {
			t.Errorf("%+v: got %d, and %d the other way", row, got, back)
		}
	}
}
