package pflag

import (
	"net"
	"reflect"
	"testing"
)

func TestParseIPv4Mask(t *testing.T) {
	rows := []struct {
		text string
		want net.IPMask
	}{
		{"255.254.128.1", net.IPMask{255, 254, 128, 1}},
		{"fffe8001", net.IPMask{255, 254, 128, 1}},
		{"fffe800", nil},
		{"fffe80011", nil},
		{"fffe80zz", nil},
		{"", nil},
	}
	for _, row := range rows {
		if got := ParseIPv4Mask(row.text); !reflect.DeepEqual(got, row.want) {
			t.Errorf("%q: got %v", row.text, got)
		}
	}
}
