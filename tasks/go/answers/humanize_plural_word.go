package english

import "testing"

func TestPluralWord(t *testing.T) {
	rows := []struct {
		quantity               int
		singular, plural, want string
	}{
		{1, "goose", "geese", "goose"},
		{2, "goose", "geese", "geese"},
		{0, "lamp", "", "lamps"},
		{3, "vertex", "", "vertices"},
		{3, "brush", "", "brushes"},
		{3, "echo", "", "echoes"},
		{3, "go", "", "goes"},
		{3, "studio", "", "studios"},
		{3, "berry", "", "berries"},
		{3, "by", "", "bies"},
		{3, "tray", "", "trays"},
		{3, "y", "", "ys"},
		{3, "o", "", "os"},
	}
	for _, row := range rows {
		if got := PluralWord(row.quantity, row.singular, row.plural); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
