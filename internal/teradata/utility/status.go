package utility

import (
	"cmp"

	"dayend/internal/teradata/scalar"
)

// status is what a script can test, and what decides its return code.
type status struct {
	errorCode, activityCount int // of the last request
	errorLevel, returnCode   int // they never fall
	systemReturnCode         int // of the last OS command

	severities map[int]int // as ERRORLEVEL has set them, by error
	maxError   *int

	// A request that Teradata would have run, and dayend cannot, is a failure that the script was not written to expect.
	// So is a deadlock that no retry mends, since dayend locks more than Teradata does.
	// The script then cannot succeed, and it runs no further request or OS command unless an IF has noticed.
	refused  string // the place of the first
	unheeded bool
}

var errUnheeded = faultf("the script goes on as if the request that dayend could not run had succeeded, so it is stopped")

func (s *status) value(keyword string) (int, bool) {
	n, ok := map[string]int{
		"ERRORCODE": s.errorCode, "ACTIVITYCOUNT": s.activityCount, "ERRORLEVEL": s.errorLevel,
		"BTEQRETURNCODE": s.returnCode, "SYSTEMRETURNCODE": s.systemReturnCode, "WARNINGCODE": 0,
	}[keyword]
	return n, ok
}

// unknownError stands for every error that BTEQ's own tables leave out.
const unknownError = -1

// defaultSeverities has the errors that dayend can give from those tables.
var defaultSeverities = map[int]int{
	2580: warning, 2667: warning, 3534: warning, 3666: warning, 3737: warning, 3747: warning, 3803: warning, 3804: warning, 3805: warning,
	3523: userError, 3524: userError, 3802: userError, 3807: userError, 3824: userError,
}

func (s *status) severity(code int) int {
	if n, ok := s.severities[code]; ok {
		return n
	}
	if n, ok := defaultSeverities[code]; ok {
		return n
	}
	if n, ok := s.severities[unknownError]; ok && code != scalar.Unsupported {
		return n
	}
	return userError
}

// failed takes note of a request's error, and ends the script if MAXERROR says so.
func (b *bteq) failed(code, line int) error {
	severity := b.severity(code)
	b.errorCode, b.activityCount = code, 0
	b.errorLevel, b.returnCode = max(b.errorLevel, severity), max(b.returnCode, severity)
	if _, expected := b.severities[code]; (code == scalar.Unsupported || code == errDeadlock) && !expected && !b.Interactive {
		b.refused, b.unheeded = cmp.Or(b.refused, b.place(line)), true
	}
	if b.maxError != nil && severity > *b.maxError {
		b.complain(" *** Exiting because the error's severity, %d, is above MAXERROR.\n", severity)
		return quit(b.returnCode)
	}
	return nil
}

// setErrorLevel reads ON, or a list such as: 3807 SEVERITY 0, (3803, 3804) SEVERITY 8, UNKNOWN SEVERITY 16.
func (b *bteq) setErrorLevel(a *args) error {
	if a.got("ON") {
		return a.end()
	}
	if b.severities == nil {
		b.severities = map[int]int{}
	}
	for a.more() {
		var codes []int
		for a.more() && !a.got("SEVERITY") {
			switch {
			case a.sign("(") || a.sign(")"):
			case a.got("UNKNOWN"):
				codes = append(codes, unknownError)
			default:
				codes = append(codes, a.number())
			}
		}
		severity := a.number()
		for _, code := range codes {
			b.severities[code] = severity
		}
	}
	return a.end()
}
