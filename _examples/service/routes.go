package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

const maxRequestBytes = 16 << 10

type answer struct {
	Class       string  `json:"class"`
	Probability float64 `json:"probability"`
}

func routes(l *learner) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /classify", endpoint(func(body io.Reader) (any, error) {
		input, _, err := readFlower(body, l.features)
		if err != nil {
			return nil, err
		}
		p, err := l.live.Load().Classify(input)
		return answer{p.Name, p.Probability}, err
	}))
	mux.Handle("POST /learn", endpoint(func(body io.Reader) (any, error) {
		input, class, err := readFlower(body, l.features)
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

// readFlower returns a request's features in the network's order, and any class.
func readFlower(body io.Reader, features []string) (input []float64, class string, err error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, "", err
	}
	var flower struct {
		Features map[string]*float64 // pointers, or a null would pass for 0
		Class    string
	}
	if err := json.Unmarshal(text, &flower); err != nil {
		return nil, "", err
	}
	for _, name := range features {
		if value := flower.Features[name]; value != nil {
			input = append(input, *value)
		}
	}
	if len(input) != len(features) || len(flower.Features) != len(features) {
		return nil, "", fmt.Errorf(`"features" must give a number for each of %q, and nothing else`, features)
	}
	return input, flower.Class, nil
}
