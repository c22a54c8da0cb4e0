//go:build steam && !dry

package oven

func Humidity(bursts int) int {
	if bursts > 4 {
		return 100
	}
	return base + 20*bursts
}
