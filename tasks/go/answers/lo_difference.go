package lo

import (
	"reflect"
	"testing"
)

func TestDifference(t *testing.T) {
	rows := []struct {
		first, second, left, right []rune
	}{
		{[]rune("banana"), []rune("cabin"), []rune{}, []rune("ci")},
		{[]rune("letter"), []rune("real"), []rune("tt"), []rune("a")},
		{nil, []rune("x"), []rune{}, []rune("x")},
	}
	for _, row := range rows {
		left, right := Difference(row.first, row.second)
		if !reflect.DeepEqual(left, row.left) || !reflect.DeepEqual(right, row.right) {
			t.Errorf("%q: got %q, %q", row, left, right)
		}
	}
}
