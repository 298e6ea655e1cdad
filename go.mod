module github.com/backprop/backprop

go 1.27
