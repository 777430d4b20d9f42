package message

import "github.com/solconnect/solconnect/abi"

// maxWarnings keeps a batch with many distinct faults from a reply as large.
const maxWarnings = 32

// warnings holds each distinct warning of a batch once.
type warnings []abi.Diagnostic

// add notes that field has a fault, which is the end of a sentence about it.
func (w *warnings) add(code, field, fault, fix string) {
	for i := range *w {
		if d := &(*w)[i]; d.Field == field && d.Code == code {
			return
		}
	}
	if len(*w) < maxWarnings {
		*w = append(*w, abi.Diagnostic{Severity: abi.SeverityWarning, Code: code, Field: field, Message: field + " " + fault, Fix: fix})
	}
}

// smfOnly warns of the fields of m that only Solace's own protocol carries.
func (w *warnings) smfOnly(m *abi.Message) {
	const fault, fix = "is not sent: only Solace's SMF protocol carries it", "Leave it unset, or put the value in a user property."
	if m.ClassOfService != 0 {
		w.add(abi.CodeFieldNotCarried, "class_of_service", fault, fix)
	}
	if m.ElidingEligible {
		w.add(abi.CodeFieldNotCarried, "eliding_eligible", fault, fix)
	}
	if m.IsReply {
		w.add(abi.CodeFieldNotCarried, "is_reply", fault, fix)
	}
	if m.SenderID != "" {
		w.add(abi.CodeFieldNotCarried, "sender_id", fault, fix)
	}
	if m.SequenceNumber != 0 {
		w.add(abi.CodeFieldNotCarried, "sequence_number", fault, fix)
	}
}
