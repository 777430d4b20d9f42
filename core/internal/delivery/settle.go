package delivery

import "github.com/solconnect/solconnect/abi"

// defaultRetryDelayMs stands between a failing handler and a broker that
// redelivers at once and for ever.
const defaultRetryDelayMs = 1000

// Settle says what to do with a message whose handler failed.
func Settle(in *abi.SettleRequest) (abi.Settlement, error) {
	switch {
	case in.MaxAttempts > 0 && in.Redeliveries >= in.MaxAttempts-1:
		return abi.Settlement{Discard: true}, nil
	case in.RetryDelayMs == 0:
		return abi.Settlement{DelayMs: defaultRetryDelayMs}, nil
	}
	return abi.Settlement{DelayMs: max(in.RetryDelayMs, 0)}, nil
}
