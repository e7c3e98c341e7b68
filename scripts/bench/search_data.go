package main

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	searchDimensions = 384
	searchTopics     = 200
)

// searchData is seeded texts and vectors. A text starts with its number, by which the mock model finds its vector.
type searchData struct {
	texts   []string
	vectors [][]float32
}

// newSearchData makes chunks of 150 words and then queries of 8, with words by Zipf's law and vectors in clusters.
func newSearchData(chunks, queries int) *searchData {
	random, d := rand.New(rand.NewPCG(1, 2)), &searchData{}
	zipf, centres := rand.NewZipf(random, 1.1, 3, 50_000), make([]float64, searchTopics*searchDimensions)
	for i := range centres {
		centres[i] = random.NormFloat64()
	}
	for i := range chunks + queries {
		text, words := strconv.AppendInt(nil, int64(i), 10), 150
		if i >= chunks {
			words = 8
		}
		for range words {
			text = strconv.AppendUint(append(text, " w"...), zipf.Uint64()+36, 36)
		}
		vector, centre, sum := make([]float32, searchDimensions), centres[random.IntN(searchTopics)*searchDimensions:], float32(0)
		for j := range vector {
			vector[j] = float32(centre[j] + random.NormFloat64())
			sum += vector[j] * vector[j]
		}
		for j := range vector {
			vector[j] /= float32(math.Sqrt(float64(sum)))
		}
		d.texts, d.vectors = append(d.texts, string(text)), append(d.vectors, vector)
	}
	return d
}

// ServeHTTP is an instant embedding model.
func (d *searchData) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}
	_ = json.NewDecoder(r.Body).Decode(&req) // Without vectors, the call fails.
	var data []map[string]any
	for i, text := range req.Input {
		number, _, _ := strings.Cut(text, " ")
		n, _ := strconv.Atoi(number)
		var embedding any = d.vectors[n]
		if req.Format == "base64" {
			packed, _ := binary.Append(nil, binary.LittleEndian, d.vectors[n])
			embedding = base64.StdEncoding.EncodeToString(packed)
		}
		data = append(data, map[string]any{"index": i, "embedding": embedding})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

// plainScan returns the ids of the ten nearest among the first chunks, by a float32 loop.
func (d *searchData) plainScan(chunks int, query []float32) []string {
	ids, scores := make([]string, 10), slices.Repeat([]float32{-2}, 10)
	for i, vector := range d.vectors[:chunks] {
		var score float32
		for j, x := range vector[:len(query)] {
			score += x * query[j]
		}
		if score > scores[9] {
			at := slices.IndexFunc(scores, func(s float32) bool { return s < score })
			ids, scores = slices.Insert(ids[:9], at, strconv.Itoa(i)), slices.Insert(scores[:9], at, score)
		}
	}
	return ids
}
