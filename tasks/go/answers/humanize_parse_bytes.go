package humanize

import "testing"

func TestParseBytes(t *testing.T) {
	rows := []struct {
		text    string
		want    uint64
		message string
	}{
		{"7", 7, ""},
		{"2.5kB", 2500, ""},
		{"3 KiB ", 3072, ""},
		{"1,200,300 b", 1200300, ""},
		{"15 EiB", 15 << 60, ""},
		{"16 EiB", 0, "too large: 16 EiB"},
		{"4 Crates", 0, "unhandled size name: crates"},
		{"4 k2", 0, "unhandled size name: k2"},
		{"kB", 0, `strconv.ParseFloat: parsing "": invalid syntax`},
	}
	for _, row := range rows {
		got, err := ParseBytes(row.text)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if got != row.want || message != row.message {
			t.Errorf("%q: got %d, %q", row.text, got, message)
		}
	}
}
