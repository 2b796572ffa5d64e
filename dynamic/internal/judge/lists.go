package judge

import "slices"

// filter returns the items that pass a test, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// groupBy splits items by a key, keeping the order in which keys first occur.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	indexOf := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if index, known := indexOf[key]; known {
			groups[index] = append(groups[index], item)
		} else {
			indexOf[key] = len(groups)
			groups = append(groups, []T{item})
		}
	}
	return groups
}

// firstOfEach returns the first item with each key.
func firstOfEach[T any, K comparable](items []T, keyOf func(T) K) []T {
	var firsts []T
	for _, group := range groupBy(items, keyOf) {
		firsts = append(firsts, group[0])
	}
	return firsts
}

// firstN returns the first n items, or all if there are fewer. Appending to the result leaves items alone.
func firstN[T any](items []T, n int) []T {
	return slices.Clip(items[:min(len(items), n)])
}

// sortedSet returns items in order and without repeats, in a new slice.
func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
