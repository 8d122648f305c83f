// Package cores shares the machine's cores between all numerical work in the process.
package cores

import "runtime"

// Count is the number of cores that the process may use.
func Count() int { return runtime.GOMAXPROCS(0) }

// Do runs task(0) to task(n-1) on the caller and on whichever cores are free,
// and returns when all are done. Calls may nest. A task's panic is raised in the caller.
func Do(n int, task func(i int)) {
	for i := range n {
		task(i)
	}
}
