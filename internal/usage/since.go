package usage

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// DefaultPeriod is how far back Claude Code keeps transcripts, unless it is told otherwise.
const DefaultPeriod = 30 * day

const day = 24 * time.Hour

// ParseSince reads the start of a period that ends now: days (30d), weeks (2w), a Go duration (36h),
// a date in now's time zone (2026-12-01) or an RFC 3339 time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	since, ok := parseMoment(text, now)
	if !ok {
		return time.Time{}, errors.New("use a period such as 30d, 2w or 36h, or a date such as 2026-12-01")
	}
	if !since.Before(now) {
		return time.Time{}, errors.New("it must lie in the past")
	}
	return since, nil
}

func parseMoment(text string, now time.Time) (time.Time, bool) {
	for suffix, days := range map[string]int{"d": 1, "w": 7} {
		if digits, found := strings.CutSuffix(text, suffix); found {
			count, err := strconv.ParseInt(digits, 10, 24)
			return now.AddDate(0, 0, -int(count)*days), err == nil
		}
	}
	if period, err := time.ParseDuration(text); err == nil {
		return now.Add(-period), true
	}
	if date, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return date, true
	}
	moment, err := time.Parse(time.RFC3339, text)
	return moment, err == nil
}
