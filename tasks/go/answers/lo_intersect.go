package lo

import (
	"reflect"
	"testing"
)

func TestIntersect(t *testing.T) {
	rows := []struct {
		first, second, want []rune
	}{
		{[]rune("banana"), []rune("cabin"), []rune("abn")},
		{[]rune("real"), []rune("letter"), []rune("leer")},
		{nil, []rune("x"), []rune{}},
	}
	for _, row := range rows {
		if got := Intersect(row.first, row.second); !reflect.DeepEqual(got, row.want) {
			t.Errorf("%q: got %q", row, got)
		}
	}
}
