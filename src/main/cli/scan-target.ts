// What the commands that try a server themselves have in common.
import { InvalidArgumentError } from 'commander'
import { parseDuration } from '../../shared/format.ts'
import { OAuthAuthorizer } from '../oauth/authorizer.ts'
import type { ScanTarget } from '../policy/scan-transport.ts'
import { dataFolder } from '../system/home.ts'
import { tell } from './output.ts'
import { checkMode, type ProxyFlags } from './proxy-flags.ts'
import { oauthFrom, upstreamFrom } from './upstream-flags.ts'
import { signalled } from './signalled.ts'

export function timeLimit(text: string): number {
  const ms = Math.round(parseDuration(text) ?? 0)
  if (ms > 0 && ms <= 86_400_000) return ms
  throw new InvalidArgumentError('Give a time such as 30s or 2m, up to 1d.')
}

export function targetOf(command: string[], flags: ProxyFlags): ScanTarget {
  checkMode(flags, command)
  if (flags.upstream === undefined) return { command }
  const upstream = upstreamFrom(flags.upstream, flags)
  const oauth = oauthFrom(flags, ({ href }) => tell(`to sign in, open ${href}`))
  upstream.authorizer = new OAuthAuthorizer(upstream, oauth, true)
  return { upstream, home: dataFolder(), name: upstream.url.host }
}

/** The server has a process group of its own, which a signal to ours does not reach. */
export function interruption(): AbortSignal {
  const controller = new AbortController()
  void signalled().then(() => controller.abort())
  return controller.signal
}
