package wire

// The descriptor codes of AMQP 1.0.
const (
	Open        = 0x10
	Begin       = 0x11
	Attach      = 0x12
	Flow        = 0x13
	Transfer    = 0x14
	Disposition = 0x15
	Detach      = 0x16
	End         = 0x17
	Close       = 0x18
	Error       = 0x1d

	Accepted = 0x24
	Rejected = 0x25
	Released = 0x26
	Modified = 0x27

	Source      = 0x28
	Target      = 0x29
	Coordinator = 0x30

	SASLMechanisms = 0x40
	SASLInit       = 0x41
	SASLOutcome    = 0x44

	Header                = 0x70
	DeliveryAnnotations   = 0x71
	MessageAnnotations    = 0x72
	Properties            = 0x73
	ApplicationProperties = 0x74
	Data                  = 0x75
	Sequence              = 0x76
	AMQPValue             = 0x77
	Footer                = 0x78

	NoLocalFilter  = 0x468c00000003
	SelectorFilter = 0x468c00000004
)

var descriptors = map[string]uint64{
	"amqp:open:list": Open, "amqp:begin:list": Begin, "amqp:attach:list": Attach, "amqp:flow:list": Flow,
	"amqp:transfer:list": Transfer, "amqp:disposition:list": Disposition, "amqp:detach:list": Detach,
	"amqp:end:list": End, "amqp:close:list": Close, "amqp:error:list": Error,
	"amqp:accepted:list": Accepted, "amqp:rejected:list": Rejected,
	"amqp:released:list": Released, "amqp:modified:list": Modified,
	"amqp:source:list": Source, "amqp:target:list": Target, "amqp:coordinator:list": Coordinator,
	"amqp:sasl-init:list": SASLInit, "amqp:header:list": Header,
	"amqp:delivery-annotations:map": DeliveryAnnotations, "amqp:message-annotations:map": MessageAnnotations,
	"amqp:properties:list": Properties, "amqp:application-properties:map": ApplicationProperties,
	"amqp:data:binary": Data, "amqp:amqp-sequence:list": Sequence, "amqp:amqp-value:*": AMQPValue,
	"amqp:footer:map":                 Footer,
	"apache.org:no-local-filter:list": NoLocalFilter, "apache.org:selector-filter:string": SelectorFilter,
}
