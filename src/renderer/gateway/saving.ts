import type { GatewayStatus } from '../../shared/gateway.ts'

/** The gateway's own definitions against those of the servers that answered. Undefined until both are counted. */
export function savingOf({ servers, ownTokens, tools: mode }: GatewayStatus) {
  const counted = servers.filter(({ tokens }) => tokens !== null)
  if (ownTokens === null || counted.length === 0) return undefined
  const listed = counted.reduce((sum, { tokens }) => sum + (tokens ?? 0), 0)
  const own = mode === 'direct' ? listed : ownTokens
  return {
    listed,
    own,
    saved: listed - own,
    tools: counted.reduce((sum, { tools }) => sum + tools.length, 0),
    uncounted: servers.length - counted.length,
  }
}
