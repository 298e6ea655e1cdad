package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"slices"

	"github.com/backprop/backprop"
)

const maxRequestBytes = 16 << 10

type answer struct {
	Class       string   `json:"class"`
	Probability float64  `json:"probability"`
	Reasons     []reason `json:"reasons"`
}

// A reason is what one field of the request adds to the probability, beside a typical parcel's.
type reason struct {
	Field  string  `json:"field"`
	Effect float64 `json:"effect"`
}

// classify answers with the likeliest class, and the fields that count most for or against it.
func classify(net *backprop.Network, features []string, input []float64) (answer, error) {
	const mostReasons = 3
	p, err := net.Classify(input)
	if err != nil {
		return answer{}, err
	}
	_, effects, err := net.Explain(input, p.Class)
	var reasons []reason
	for j, effect := range effects {
		reasons = append(reasons, reason{features[j], effect})
	}
	slices.SortFunc(reasons, func(a, b reason) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return answer{p.Name, p.Probability, reasons[:min(len(reasons), mostReasons)]}, err
}

func routes(l *learner) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /classify", endpoint(func(body io.Reader) (any, error) {
		net := l.live.Load()
		input, _, err := readParcel(body, net)
		if err != nil {
			return nil, err
		}
		return classify(net, l.features, input)
	}))
	mux.Handle("POST /learn", endpoint(func(body io.Reader) (any, error) {
		input, class, err := readParcel(body, l.live.Load())
		if err != nil {
			return nil, err
		}
		err = l.learn(input, class)
		return l.status(), err
	}))
	mux.Handle("GET /status", endpoint(func(io.Reader) (any, error) { return l.status(), nil }))
	return mux
}

// An endpoint turns a request's body into a reply, or into the reason for refusing it.
type endpoint func(body io.Reader) (reply any, err error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := e(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		status := http.StatusBadRequest
		if errors.As(err, new(*http.MaxBytesError)) {
			status = http.StatusRequestEntityTooLarge
		}
		w.WriteHeader(status)
		reply = map[string]string{"error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the client has left
}

// readParcel returns the inputs in a request's JSON object, and any class.
func readParcel(body io.Reader, net *backprop.Network) (input []float64, class string, err error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, "", err
	}
	var parcel map[string]any // not a struct, in which an absent number would pass for 0
	if err := json.Unmarshal(text, &parcel); err != nil {
		return nil, "", err
	}
	class, _ = parcel["arrival"].(string)
	input, err = net.Row(parcel)
	return input, class, err
}
