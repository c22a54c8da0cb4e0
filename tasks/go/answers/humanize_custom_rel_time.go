package humanize

import (
	"testing"
	"time"
)

func TestCustomRelTime(t *testing.T) {
	start := time.Unix(1700000000, 0)
	scale := []RelTimeMagnitude{
		{D: time.Minute, Format: "moments", DivBy: time.Second},
		{D: time.Hour, Format: "%d mins %s", DivBy: time.Minute},
		{D: 24 * time.Hour, Format: "%s, 100%% sure: %d hrs", DivBy: time.Hour},
	}
	rows := []struct {
		gap  time.Duration
		want string
	}{
		{0, "moments"},
		{time.Minute - 1, "moments"},
		{time.Minute, "1 mins before"},
		{-25 * time.Minute, "25 mins after"},
		{time.Hour, "before, 100% sure: 1 hrs"},
		{-500 * time.Hour, "after, 100% sure: 500 hrs"},
	}
	for _, row := range rows {
		if got := CustomRelTime(start, start.Add(row.gap), "before", "after", scale); got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}
