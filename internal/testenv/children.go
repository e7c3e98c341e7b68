package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// childrenOf lists the processes that a process has started.
func childrenOf(parent int) (children []int, err error) {
	var list []byte
	if runtime.GOOS == "linux" {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
		if len(threads) == 0 {
			return nil, fmt.Errorf("/proc does not list the children of process %d", parent)
		}
		for _, thread := range threads {
			some, _ := os.ReadFile(thread) // The thread may have ended.
			list = append(list, some...)
		}
	} else {
		list, _ = exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output() // It fails if there is none.
	}
	for _, field := range strings.Fields(string(list)) {
		child, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}
