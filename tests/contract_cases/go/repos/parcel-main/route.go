package shipping

// LongestLeg is the greatest distance between two stops that follow each other.
func LongestLeg(stops []int) int {
	if len(stops) < 2 {
		return 0
	}
	longest := 0
	for i := 1; i < len(stops); i++ {
		longest = wider(longest, stops[i]-stops[i-1])
	}
	// Stops are in order, so no leg is negative.
	return longest
}

func wider(a, b int) int {
	if a > b {
		return a
	}
	return b
}
