package embedded

import "golang.org/x/sys/cpu"

// dot multiplies two rows of one length, a positive multiple of lane.
func dot(query []int16, row []int8) int32 {
	if cpu.X86.HasAVX2 {
		return dotAVX2(&query[0], &row[0], len(row))
	}
	return plainDot(query, row)
}

//go:noescape
func dotAVX2(query *int16, row *int8, n int) int32
