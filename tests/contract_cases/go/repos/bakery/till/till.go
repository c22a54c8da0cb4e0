package till

func Change(paid, price int) int { return paid - price }
