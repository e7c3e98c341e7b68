package providers

import (
	"net/http"
	"strings"
)

// Reply is how a fake answers one request, in terms that hold for every API.
// Requests for embeddings, scores, images and models heed only the fields that make a reply fail.
type Reply struct {
	// Text and Reasoning are streamed a word at a time. Reasoning is signed where the API signs it.
	Text, Reasoning string
	Calls           []Call
	// Length ends the answer as cut off by the limit on tokens.
	Length bool
	// InputTokens and OutputTokens are the usage to report.
	InputTokens, OutputTokens int

	// Status, if set, is the HTTP status of an error. RetryAfter is its header.
	Status     int
	RetryAfter string
	// Message is the text of an error; there is a default.
	Message string
	// Quota says that the account has no credit, and TooLong that the prompt passes the model's context.
	Quota, TooLong bool
	// Refusal declines to answer. An empty answer is the zero Reply.
	Refusal bool
	// After the text, ErrorUnder200 reports an overload, Cut ends the reply, and Hang waits until the caller leaves.
	ErrorUnder200, Cut, Hang bool
}

// Call is a tool call. In a reply, the fake makes up an ID that is left out.
type Call struct {
	ID, Name, Arguments string
}

// Request is what a fake was asked, in terms that hold for every API.
type Request struct {
	// Kind is chat, embed, rerank, image or models.
	Kind   string
	Model  string
	Stream bool
	// System is all the system text, which is not among the Messages.
	System   string
	Messages []Message
	// Tools are the names of the tools on offer.
	Tools []string
	// Schema is the JSON Schema that the API was asked to hold the answer to.
	Schema string
	// Texts are those to embed or to score, or the prompt of an image.
	Texts []string
	// Refused is why the fake refused the request, as the real service would have. Such a request uses up no reply.
	Refused string

	Path   string
	Header http.Header
	Body   []byte
}

// Message is one turn. The results of one turn's calls are one message with the role tool.
type Message struct {
	// Role is user, assistant or tool.
	Role            string
	Text, Reasoning string
	Calls           []Call
	Results         []Result
	// Files are the media types of its images and documents.
	Files []string
}

// Result is what a tool gave.
type Result struct {
	CallID, Text string
}

// Vector is the embedding that every fake gives a text: its length, its first byte, and then ones.
func Vector(text string, dimensions int) []float32 {
	vector := make([]float32, max(dimensions, 2))
	for i := range vector {
		vector[i] = 1
	}
	if vector[0] = float32(len(text)); text != "" {
		vector[1] = float32(text[0])
	}
	return vector
}

// words cuts a text into the pieces of a stream.
func words(text string) []string {
	if text == "" {
		return nil
	}
	return strings.SplitAfter(text, " ")
}
