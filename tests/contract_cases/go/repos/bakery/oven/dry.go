//go:build !steam

package oven

func Humidity(bursts int) int { return base }
