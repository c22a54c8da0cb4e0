package pflag

import (
	"reflect"
	"testing"
)

func TestStringToIntSetInTurn(t *testing.T) {
	var got map[string]int
	value := newStringToIntValue(map[string]int{"preset": 5}, &got)
	rows := []struct {
		text    string
		want    map[string]int
		message string
	}{
		{"x=1,y", map[string]int{"preset": 5}, "y must be formatted as key=value"},
		{"x=1=2", map[string]int{"preset": 5}, `strconv.Atoi: parsing "1=2": invalid syntax`},
		{"x=1,y=-2", map[string]int{"x": 1, "y": -2}, ""},
		{"y=3,z=4", map[string]int{"x": 1, "y": 3, "z": 4}, ""},
	}
	for _, row := range rows {
		err := value.Set(row.text)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if !reflect.DeepEqual(got, row.want) || message != row.message {
			t.Errorf("%q: got %v, %q", row.text, got, message)
		}
	}
}
