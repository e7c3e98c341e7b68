package embedded

import (
	"math"
	"strings"

	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	// lane is how many dimensions dot takes at a time. Rows are padded to it with zeros.
	lane = 32
	// blockRows is how many rows are allocated together, so that growth never copies the whole index.
	blockRows = 1024
	// fineSteps is how many steps of the fine byte make one of the coarse byte.
	fineSteps = 254
	// spare is how many rows beyond twice the limit are rescored.
	spare = 32
)

// index holds each number of a vector in two bytes. A search scans the coarse bytes, and rescores the best rows with
// the fine ones, which hold what rounding lost.
type index struct {
	mirror.Slots

	width        int
	coarse, fine [][]int8
	scales       []float32
	ids          []string
	slots        map[string]int32
}

func newIndex() *index { return &index{slots: map[string]int32{}} }

func (x *index) add(id string, vector []float32, tags []string) {
	slot := x.Add(tags)
	x.width = (len(vector) + lane - 1) / lane * lane
	if slot%blockRows == 0 {
		room := min(int(slot), blockRows) * x.width // The first block grows, since many indexes are small.
		x.coarse, x.fine = append(x.coarse, make([]int8, 0, room)), append(x.fine, make([]int8, 0, room))
	}
	block := slot / blockRows
	x.coarse[block] = append(x.coarse[block], make([]int8, x.width)...)
	x.fine[block] = append(x.fine[block], make([]int8, x.width)...)
	coarse, fine, scale := x.row(x.coarse, slot), x.row(x.fine, slot), largest(vector)/math.MaxInt8
	for i, v := range vector {
		steps := float64(v / scale)
		whole := math.RoundToEven(steps)
		coarse[i], fine[i] = int8(whole), int8(math.RoundToEven((steps-whole)*fineSteps))
	}
	x.scales, x.ids, x.slots[id] = append(x.scales, scale), append(x.ids, id), slot
}

func (x *index) remove(id string) {
	if slot, ok := x.slots[id]; ok {
		x.Kill(slot)
		delete(x.slots, id)
	}
}

func (x *index) row(plane [][]int8, slot int32) []int8 {
	return plane[slot/blockRows][int(slot%blockRows)*x.width:][:x.width]
}

func largest(vector []float32) float32 {
	most := float32(1e-20)
	for _, v := range vector {
		if size := float32(math.Abs(float64(v))); size > most {
			most = size
		}
	}
	return most
}

func (x *index) search(query vectors.Query) []vectors.Match {
	if x.Live() == 0 {
		return nil
	}
	// The query gets as many bits as keep every sum within an int32.
	var sum float64
	for _, v := range query.Vector {
		sum += math.Abs(float64(v))
	}
	scale := max(largest(query.Vector)/(math.MaxInt16-1), float32(sum*math.MaxInt8/(1<<30)))
	rounded := make([]int16, x.width)
	for i, v := range query.Vector {
		rounded[i] = int16(math.RoundToEven(float64(v / scale)))
	}
	byID := func(a, b int32) int { return strings.Compare(x.ids[a], x.ids[b]) }
	rough := mirror.Best{Limit: 2*query.Limit + spare, Tie: byID}
	for i, allowed := range x.Allowed(query.Tags) {
		if slot := int32(i); allowed {
			rough.Offer(slot, float32(dot(rounded, x.row(x.coarse, slot)))*x.scales[slot])
		}
	}
	exact := mirror.Best{Limit: query.Limit, Tie: byID}
	for _, c := range rough.Sorted() {
		exact.Offer(c.Slot, (c.Score+float32(dot(rounded, x.row(x.fine, c.Slot)))*x.scales[c.Slot]/fineSteps)*scale)
	}
	var matches []vectors.Match
	for _, c := range exact.Sorted() {
		matches = append(matches, vectors.Match{ID: x.ids[c.Slot], Score: max(-1, min(1, c.Score))})
	}
	return matches
}

// plainDot is dot for any processor.
func plainDot(query []int16, row []int8) int32 {
	var even, odd int32
	for ; len(query) >= 4 && len(row) >= 4; query, row = query[4:], row[4:] {
		even += int32(query[0])*int32(row[0]) + int32(query[2])*int32(row[2])
		odd += int32(query[1])*int32(row[1]) + int32(query[3])*int32(row[3])
	}
	return even + odd
}
