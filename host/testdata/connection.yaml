host: amqps://primary.example:5671,amqps://backup.example:5671
vpn: orders
username: app
password: ${SOLACE_PASSWORD}
properties:
  SHARE_PUBLISHER_SESSION: true
  PUB_ACK_WINDOW_SIZE: 50
  client_channel: '{"connectRetries": 3, "reconnectRetries": 50}'
