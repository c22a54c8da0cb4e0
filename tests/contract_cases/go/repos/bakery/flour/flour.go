package flour

func Sacks(kilos int) int { return (kilos + 24) / 25 }
