// From flags to a remote server, for the proxy and for `login` alike.
import type { OAuthOptions } from '../oauth/flows.ts'
import { checkedHeaders } from '../proxy/http/headers.ts'
import { parseUpstreamUrl, Upstream } from '../proxy/http/upstream.ts'
import { dataFolder } from '../system/home.ts'
import { portOf, usageError, variableOf, type ProxyFlags } from './proxy-flags.ts'

function headerFromText(text: string): [string, string] {
  const colon = text.indexOf(':')
  if (colon < 1)
    throw usageError('--header takes a name, a colon and a value, as in --header "X-Team: blue".')
  return [text.slice(0, colon), text.slice(colon + 1)]
}

function headerFromVariable(text: string): [string, string][] {
  const [, name, variable, isOptional] = /^([^=]+)=(\w+)(\?)?$/.exec(text) ?? []
  if (!name || !variable)
    throw usageError('--header-env takes a header and a variable, as in --header-env Authorization=MY_TOKEN.')
  const value = process.env[variable]
  if (isOptional && !value?.trim()) return []
  if (value === undefined) throw usageError(`--header-env names a variable for ${name} that is not set.`)
  return [[name, value]]
}

const bearerFrom = (variable: string | undefined): [string, string][] =>
  variable === undefined ? [] : [['Authorization', `Bearer ${variableOf('--bearer-env', variable)}`]]

export const headersFrom = (flags: ProxyFlags): Record<string, string> =>
  checkedHeaders([
    ...(flags.header ?? []).map(headerFromText),
    ...(flags['header-env'] ?? []).flatMap(headerFromVariable),
    ...bearerFrom(flags['bearer-env']),
  ])

export const upstreamFrom = (url: string, flags: ProxyFlags): Upstream =>
  new Upstream({
    url: parseUpstreamUrl(url),
    headers: headersFrom(flags),
    caFile: flags['ca-file'],
    insecure: flags.insecure,
    isSse: flags['upstream-sse'],
  })

export const oauthFrom = (flags: ProxyFlags, onSignInUrl: (url: URL) => void): OAuthOptions => ({
  home: dataFolder(),
  clientId: flags['client-id'],
  clientSecret: process.env.SLUICE_OAUTH_CLIENT_SECRET,
  scope: flags.scope,
  callbackPort: portOf(flags, 'callback-port'),
  opensBrowser: !flags['no-open'],
  onSignInUrl,
})
