package uuid

import "testing"

func TestVariant(t *testing.T) {
	rows := []struct {
		octet byte
		want  Variant
	}{
		{0x00, Reserved},
		{0x7f, Reserved},
		{0x80, RFC4122},
		{0xbf, RFC4122},
		{0xc0, Microsoft},
		{0xdf, Microsoft},
		{0xe0, Future},
		{0xff, Future},
	}
	for _, row := range rows {
		if got := (UUID{8: row.octet}).Variant(); got != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
