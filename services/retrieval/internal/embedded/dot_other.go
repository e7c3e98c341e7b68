//go:build !amd64

package embedded

func dot(query []int16, row []int8) int32 { return plainDot(query, row) }
