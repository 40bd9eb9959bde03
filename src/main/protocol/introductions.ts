// Who the peers are and which revision they speak: said once in `initialize`, or in each message's `_meta`.
import type { PeerInfo, Side } from '../../shared/model.ts'
import { peerInfo } from './describe.ts'
import { META_KEYS, metaOf, objectOr, stringOr, type Message } from './message.ts'

export interface Introductions {
  clientInfo: PeerInfo | null
  serverInfo: PeerInfo | null
  protocolVersion: string | null
}

const versionIn = (value: unknown) => stringOr(value)?.slice(0, 40)

/** `answered` is the method of the call that a response belongs to. */
export function noteIntroductions(
  known: Introductions,
  from: Side,
  message: Message,
  answered?: string,
): void {
  if (from === 'client' && message.kind === 'request') {
    const meta = metaOf(message.params)
    const given = message.method === 'initialize' ? message.params.clientInfo : meta[META_KEYS.clientInfo]
    known.clientInfo = peerInfo(given) ?? known.clientInfo
    // A probe says what the client hopes for, not what the two will speak.
    if (message.method !== 'server/discover')
      known.protocolVersion = versionIn(meta[META_KEYS.protocolVersion]) ?? known.protocolVersion
  } else if (from === 'server' && message.kind === 'response') {
    const result = objectOr(message.value.result)
    const isHandshake = answered === 'initialize'
    known.serverInfo =
      peerInfo(isHandshake ? result.serverInfo : metaOf(result)[META_KEYS.serverInfo]) ?? known.serverInfo
    if (isHandshake) known.protocolVersion = versionIn(result.protocolVersion) ?? known.protocolVersion
    else if (answered === 'server/discover' && Array.isArray(result.supportedVersions))
      known.protocolVersion ??= versionIn(result.supportedVersions[0]) ?? null
  }
}

const CLIENT_TITLES: [RegExp, string][] = [
  [/^claude-ai$/, 'Claude Desktop'],
  [/^claude-code$/, 'Claude Code'],
  [/^cursor-vscode$/, 'Cursor'],
  [/^Visual Studio Code/, 'VS Code'],
  [/^windsurf/i, 'Windsurf'],
  [/^codex-mcp-client$/, 'Codex'],
  [/^gemini-cli/, 'Gemini CLI'],
]

/** The name that people know a client by. */
export const clientTitle = ({ name }: PeerInfo): string =>
  CLIENT_TITLES.find(([pattern]) => pattern.test(name))?.[1] ?? name
