package harness

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/backprop/backprop"
)

// A Job is a workload, as a peer is told of it.
type Job struct {
	Task    string // query, train, batch, fit, lbfgs or defaults
	Bits    int    // 32 or 64
	HeldOut int    // rows at the end of Data that are for scoring only
	Epochs  int
	Layers  []int
	Data    backprop.Dataset
}

// A Result is the time that some calls took, and the task's score if it has one.
type Result struct{ Seconds, Score float64 }

// A Runner makes the calls of one trial, which picks the seed. Each call covers all
// rows of a job. Setting up and scoring are not timed.
type Runner func(trial, calls int) (Result, error)

// A Process is a peer at work on a job.
//
// Its arguments are TASK BITS ROWS HELDOUT EPOCHS WIDTH…. It reads raw float64
// values: the inputs and then the targets, row by row, and then a trial and a number
// of calls for each request. It answers each with a line: seconds and score.
type Process struct {
	name     string
	cmd      *exec.Cmd
	requests io.Writer
	answers  io.Reader
}

// Start returns once the peer has loaded the job, limited to a number of threads.
// The caller must Close the process.
func (p *Peer) Start(job Job, threads int) (*Process, error) {
	args := append(p.command(), job.Task)
	for _, n := range append([]int{job.Bits, job.Data.Inputs.Rows(), job.HeldOut, job.Epochs}, job.Layers...) {
		args = append(args, strconv.Itoa(n))
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a stopped peer would never see its input end
	cmd.Env = os.Environ()
	for _, name := range []string{"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "GOMAXPROCS"} {
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", name, threads))
	}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	process := &Process{p.Name, cmd, requests, bufio.NewReader(answers)}
	if err = process.send(job.Data.Inputs, job.Data.Targets); err == nil {
		_, err = process.Run(0, 0)
	}
	if err != nil {
		process.Close()
		return nil, err
	}
	return process, nil
}

// Run is the process's [Runner]. It wakes the process if it is paused.
func (p *Process) Run(trial, calls int) (r Result, err error) {
	if err := p.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		return r, err
	}
	if err := p.send(backprop.NewMatrix(1, 2, []float64{float64(trial), float64(calls)})); err != nil {
		return r, err
	}
	if _, err := fmt.Fscanln(p.answers, &r.Seconds, &r.Score); err != nil {
		return r, fmt.Errorf("%s did not answer: %w", p.name, err)
	}
	return r, nil
}

// Pause stops the process, whose idle threads would otherwise spin for a while and
// slow whoever is timed next.
func (p *Process) Pause() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Close ends the process.
func (p *Process) Close() {
	p.cmd.Process.Kill()
	p.cmd.Wait()
}

func (p *Process) send(matrices ...*backprop.Matrix) error {
	w := bufio.NewWriterSize(p.requests, 1<<16)
	for _, m := range matrices {
		for i := range m.Rows() {
			binary.Write(w, binary.NativeEndian, m.Row(i)) // Flush reports any error
		}
	}
	if err := w.Flush(); err != nil {
		return fmt.Errorf("%s stopped reading: %w", p.name, err)
	}
	return nil
}
