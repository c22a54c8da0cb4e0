package uuid

import "testing"

func TestUnmarshalJSON(t *testing.T) {
	rows := []struct {
		data         string
		before, want NullUUID
		fails        bool
	}{
		{"null", NullUUID{UUID{7}, true}, NullUUID{}, false},
		{`"09000000-0000-0000-0000-000000000000"`, NullUUID{}, NullUUID{UUID{9}, true}, false},
		{`"nine"`, NullUUID{UUID{7}, true}, NullUUID{UUID{7}, false}, true},
	}
	for _, row := range rows {
		got := row.before
		if err := got.UnmarshalJSON([]byte(row.data)); got != row.want || (err != nil) != row.fails {
			t.Errorf("%s: got %v, %v", row.data, got, err)
		}
	}
}
