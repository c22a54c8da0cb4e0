package semver

import (
	"errors"
	"strconv"
	"testing"
)

func TestStrictNewVersionAccepts(t *testing.T) {
	rows := []struct {
		text string
		want Version
	}{
		{"0.19.200", Version{minor: 19, patch: 200}},
		{"14.5.6-rc.1-x", Version{major: 14, minor: 5, patch: 6, pre: "rc.1-x"}},
		{"4.5.6+linux-07", Version{major: 4, minor: 5, patch: 6, metadata: "linux-07"}},
		{"4.5.6-rc+ci", Version{major: 4, minor: 5, patch: 6, pre: "rc", metadata: "ci"}},
	}
	for _, row := range rows {
		row.want.original = row.text
		if got, err := StrictNewVersion(row.text); err != nil || *got != row.want {
			t.Errorf("%q: got %#v, %v", row.text, got, err)
		}
	}
}

func TestStrictNewVersionRefuses(t *testing.T) {
	rows := []struct {
		text string
		want error
	}{
		{"", ErrEmptyString},
		{"4.5", ErrInvalidSemVer},
		{"v4.5.6", ErrInvalidCharacters},
		{"4.05.6", ErrSegmentStartsZero},
		{".5.6", strconv.ErrSyntax},
		{"4..6", strconv.ErrSyntax},
		{"4.5.18446744073709551616", strconv.ErrRange},
		{"4.5.6-r_c", ErrInvalidPrerelease},
		{"4.5.6+a+b", ErrInvalidMetadata},
	}
	for _, row := range rows {
		if got, err := StrictNewVersion(row.text); got != nil || !errors.Is(err, row.want) {
			t.Errorf("%q: got %v, %v", row.text, got, err)
		}
	}
}
