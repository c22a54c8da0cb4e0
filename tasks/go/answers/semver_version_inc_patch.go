package semver

import "testing"

func TestIncPatch(t *testing.T) {
	rows := []struct {
		text string
		want Version
	}{
		{"3.8.9", Version{major: 3, minor: 8, patch: 10, original: "3.8.10"}},
		{"v3.8.0+ci", Version{major: 3, minor: 8, patch: 1, original: "v3.8.1"}},
		{"3.8.9-rc.2+ci", Version{major: 3, minor: 8, patch: 9, original: "3.8.9"}},
	}
	for _, row := range rows {
		if got := MustParse(row.text).IncPatch(); got != row.want {
			t.Errorf("%+v: got %#v", row, got)
		}
	}
}
