package scalar

// Functions gives the least and the most arguments of each function, by name.
func Functions() map[string][2]int {
	all := map[string][2]int{}
	for name, f := range library {
		all[name] = [2]int{f.least, f.most}
	}
	for name, n := range aggregates {
		all[name] = [2]int{n, n}
	}
	return all
}
