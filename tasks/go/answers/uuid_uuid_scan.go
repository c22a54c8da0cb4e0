package uuid

import "testing"

func TestScan(t *testing.T) {
	sample := UUID{0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef, 0xfe, 0xdc, 0xba, 0x98, 0x76, 0x54, 0x32, 0x10}
	const text = "01234567-89ab-cdef-fedc-ba9876543210"
	before := UUID{7}
	rows := []struct {
		source  interface{}
		want    UUID
		message string
	}{
		{nil, before, ""},
		{"", before, ""},
		{[]byte{}, before, ""},
		{text, sample, ""},
		{[]byte(text), sample, ""},
		{sample[:], sample, ""},
		{"abc", before, "Scan: invalid UUID length: 3"},
		{[]byte("a"), before, "Scan: invalid UUID length: 1"},
		{2.5, before, "Scan: unable to scan type float64 into UUID"},
	}
	for _, row := range rows {
		got := before
		err := got.Scan(row.source)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if got != row.want || message != row.message {
			t.Errorf("%v: got %v, %q", row.source, got, message)
		}
	}
}
