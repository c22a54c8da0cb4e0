package uuid

import "testing"

func TestParse(t *testing.T) {
	sample := UUID{0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef, 0xfe, 0xdc, 0xba, 0x98, 0x76, 0x54, 0x32, 0x10}
	const text = "01234567-89ab-cdef-fedc-ba9876543210"
	rows := []struct {
		text, message string
	}{
		{text, ""},
		{"URN:uuid:" + text, ""},
		{"{" + text + "}", ""},
		{"0123456789ABCDEFfedcba9876543210", ""},
		{"urn:guid:" + text, `invalid urn prefix: "urn:guid:"`},
		{"0123456789abcdeffedcba987654321g", "invalid UUID format"},
		{text[:35] + "g", "invalid UUID format"},
		{text[:8] + "+" + text[9:], "invalid UUID format"},
		{text[:13] + "+" + text[14:], "invalid UUID format"},
		{text[:18] + "+" + text[19:], "invalid UUID format"},
		{text[:23] + "+" + text[24:], "invalid UUID format"},
		{text + "0", "invalid UUID length: 37"},
	}
	for _, row := range rows {
		got, err := Parse(row.text)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if message != row.message || (err == nil && got != sample) {
			t.Errorf("%q: got %v, %q", row.text, got, message)
		}
	}
}
