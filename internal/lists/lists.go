// Package lists treats short slices as sets that keep their order.
package lists

import "slices"

// AppendNew appends the values that list does not hold yet.
func AppendNew[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

// Without returns a copy of list that lacks the values.
func Without[T comparable](list []T, values ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(value T) bool { return slices.Contains(values, value) })
}
