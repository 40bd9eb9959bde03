import type { Protocol } from '../../shared/outgoing/protocols.ts'

export const PROTOCOL_NAMES: Record<Protocol, string> = {
  http: 'HTTP',
  grpc: 'gRPC',
  redis: 'Redis',
  postgres: 'PostgreSQL',
  mysql: 'MySQL',
}
