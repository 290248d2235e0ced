package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// A server is a running 'sagitta serve'.
type server struct{ address, metricsURL string }

// withServer starts a fresh one for work, so that its memory and metrics are that work's alone.
func withServer(program string, work func(*server) error) (err error) {
	cmd := exec.Command(program, "serve", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--backend", "cpu", "--threads", "1")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cmd.Process.Signal(os.Interrupt), cmd.Wait()) }()
	var s server
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if _, err := fmt.Sscanf(lines.Text(), "sagitta: listening on %s", &s.address); err == nil {
			return work(&s)
		}
		if _, err := fmt.Sscanf(lines.Text(), "sagitta: metrics at %s", &s.metricsURL); err != nil {
			return fmt.Errorf("the server said %q", lines.Text())
		}
	}
	return errors.Join(errors.New("the server ended"), lines.Err())
}

// metrics maps each name, with its labels, to its value.
func (s *server) metrics() (map[string]float64, error) {
	response, err := http.Get("http://" + s.metricsURL)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // only read
	values, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		if name, value, _ := strings.Cut(lines.Text(), " "); name != "#" {
			if values[name], err = strconv.ParseFloat(value, 64); err != nil {
				return nil, err
			}
		}
	}
	return values, lines.Err()
}
