package pflag

import "testing"

func TestWrapN(t *testing.T) {
	rows := []struct {
		width, slop      int
		text, line, rest string
	}{
		{6, 3, "ab cd ef", "ab cd ef", ""},
		{6, 2, "ab cd ef", "ab cd", "ef"},
		{4, 0, "abcdef g", "abcdef g", ""},
		{4, 0, " abcdefg", " abcdefg", ""},
		{4, 0, "a\tbcdefg", "a", "bcdefg"},
		{6, 0, "a\nb cdefg", "a", "b cdefg"},
		{6, 0, "\nab cdefg", "\nab", "cdefg"},
	}
	for _, row := range rows {
		if line, rest := wrapN(row.width, row.slop, row.text); line != row.line || rest != row.rest {
			t.Errorf("%+v: got %q, %q", row, line, rest)
		}
	}
}
