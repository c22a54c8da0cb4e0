package pflag

import "testing"

type typeOnly string

func (typeOnly) String() string   { return "" }
func (typeOnly) Set(string) error { return nil }
func (v typeOnly) Type() string   { return string(v) }

func TestUnquoteUsage(t *testing.T) {
	rows := []struct {
		kind, text, name, usage string
	}{
		{"string", "read `path` or `url`", "path", "read path or `url`"},
		{"string", "`n`", "n", "n"},
		{"string", "no `` name", "", "no  name"},
		{"string", "a lone ` mark", "string", "a lone ` mark"},
		{"bool", "help", "", "help"},
		{"float64", "help", "float", "help"},
		{"int64", "help", "int", "help"},
		{"uint64", "help", "uint", "help"},
		{"stringSlice", "help", "strings", "help"},
		{"intSlice", "help", "ints", "help"},
		{"uintSlice", "help", "uints", "help"},
		{"boolSlice", "help", "bools", "help"},
	}
	for _, row := range rows {
		name, usage := UnquoteUsage(&Flag{Usage: row.text, Value: typeOnly(row.kind)})
		if name != row.name || usage != row.usage {
			t.Errorf("%+v: got %q, %q", row, name, usage)
		}
	}
}
