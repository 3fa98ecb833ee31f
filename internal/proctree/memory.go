package proctree

import (
	"slices"
	"sync"
)

// FamilyMemory returns a function that gives the resident bytes of any process and its descendants.
func FamilyMemory() func(pid int) uint64 {
	lister := sync.OnceValue(childLister)
	return func(pid int) uint64 {
		family := []int{pid}
		for at := 0; at < len(family); at++ {
			for _, child := range lister()(family[at]) {
				// Windows keeps the id of a parent that has ended, so there can be circles.
				if !slices.Contains(family, child) {
					family = append(family, child)
				}
			}
		}
		return memoryOf(family)
	}
}

func memoryOf(pids []int) (total uint64) {
	for _, pid := range pids {
		if memory, err := inspect(pid).MemoryInfo(); err == nil {
			total += memory.RSS
		}
	}
	return total
}
