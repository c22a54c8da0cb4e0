package lo

import (
	"reflect"
	"testing"
)

func TestUnion(t *testing.T) {
	rows := []struct {
		lists [][]string
		want  []string
	}{
		{nil, []string{}},
		{[][]string{{"to", "be", "to"}}, []string{"to", "be"}},
		{[][]string{{"or"}, nil, {"not", "or", "be"}}, []string{"or", "not", "be"}},
	}
	for _, row := range rows {
		if got := Union(row.lists...); !reflect.DeepEqual(got, row.want) {
			t.Errorf("%q: got %q", row.lists, got)
		}
	}
}
