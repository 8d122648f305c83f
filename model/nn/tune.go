package nn

func tune(_ string, v int) int { return v }
