package cl

import (
	"errors"
	"time"

	"github.com/sagitta-hep/sagitta/backends/internal/signals"
)

// openQueue replaces the stream's command queue, once that has done its work.
func (s *stream) openQueue(properties uintptr) (err error) {
	var queue uintptr
	signals.Guard(func() { queue, err = createCommandQueue.create(s.context.handle, s.context.device.id, properties) })
	if err != nil {
		return err
	}
	if s.queue != 0 {
		err = errors.Join(s.Wait(), releaseCommandQueue.call(s.queue))
	}
	s.queue = queue
	return err
}

// StartTimers changes queues, because one that can time its commands is slower even when not asked to.
func (s *stream) StartTimers() error {
	err := s.openQueue(queueProfilingEnable)
	s.timing = err == nil
	return err
}

// nextEvent is where a command leaves its event, or nil if none is wanted.
func (s *stream) nextEvent() *uintptr {
	if !s.timing {
		return nil
	}
	s.events = append(s.events, 0)
	return &s.events[len(s.events)-1]
}

func (s *stream) StopTimers() ([]time.Duration, error) {
	s.timing = false
	err := s.Wait()
	times := make([]time.Duration, len(s.events))
	for i := 0; i < len(times) && err == nil; i++ {
		start, startErr := getEventProfilingInfo.query(s.events[i], profilingCommandStart)
		end, endErr := getEventProfilingInfo.query(s.events[i], profilingCommandEnd)
		times[i], err = time.Duration(number(end)-number(start)), errors.Join(startErr, endErr)
	}
	return times, errors.Join(err, s.releaseEvents(), s.openQueue(0))
}

func (s *stream) releaseEvents() (err error) {
	for _, event := range s.events {
		if event != 0 { // a command that was refused has none
			err = errors.Join(err, releaseEvent.call(event))
		}
	}
	s.events = nil
	return err
}
