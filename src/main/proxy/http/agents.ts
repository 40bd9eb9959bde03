// How connections to an upstream are made: kept alive, through a proxy where the environment names one.
import { existsSync } from 'node:fs'
import { Agent, request } from 'node:http'
import type { RequestOptions } from 'node:https'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { isLoopback } from '../../system/addresses.ts'
import { readTextFile } from '../../system/files.ts'

export interface TlsOptions {
  /** A PEM file of authorities to trust beside the usual ones. */
  caFile?: string
  /** Accept any certificate from the upstream's own origin. */
  insecure?: boolean
}

export interface Connector {
  request: typeof request
  options: RequestOptions
  /** The proxy's host, if there is one. */
  via?: string
}

// An idle connection is dropped before most servers would drop it. One that they close just as a request
// goes out fails that request, which cannot safely be sent again. Busy connections have no limit.
const POOL = { keepAlive: true, timeout: 4000, maxFreeSockets: 256 }

/** An IPv6 address is given without its brackets. */
export const hostnameOf = ({ hostname }: URL): string =>
  hostname.startsWith('[') ? hostname.slice(1, -1) : hostname

export function readAuthorities(file: string): string {
  let text: string
  try {
    text = readTextFile(file, { fatal: false })
  } catch (error) {
    throw new UserError(`Cannot read the CA file: ${messageOf(error)}.`)
  }
  if (!text.includes('-----BEGIN CERTIFICATE-----'))
    throw new UserError(`${file} holds no certificate in PEM form.`)
  return text
}

async function trustOptions(extra: string | undefined, insecure: boolean) {
  if (insecure) return { rejectUnauthorized: false }
  if (!extra) return {}
  const { rootCertificates, createSecureContext } = await import('node:tls')
  const inherited = process.env.NODE_EXTRA_CA_CERTS
  const ca = [
    ...rootCertificates,
    extra,
    ...(inherited && existsSync(inherited) ? [readTextFile(inherited, { fatal: false })] : []),
  ]
  return { secureContext: createSecureContext({ ca }) }
}

async function proxyFor(url: URL): Promise<URL | undefined> {
  // Plain HTTP to this machine is never meant for a proxy, whatever NO_PROXY forgets.
  if (url.protocol === 'http:' && isLoopback(url.host)) return undefined
  if (!Object.keys(process.env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) return undefined
  const { getProxyForUrl } = await import('proxy-from-env')
  // A proxy named without a scheme speaks plain HTTP, as it does for curl.
  const named = getProxyForUrl(url.href)
  if (!named) return undefined
  const isBare = Object.entries(process.env).some(
    ([name, value]) => /_proxy$/i.test(name) && named === `${url.protocol}//${value}`,
  )
  const address = isBare ? named.replace(/^https:/, 'http:') : named
  if (!/^https?:/.test(address) || !URL.canParse(address))
    throw new Error('the proxy variable must hold an http:// or https:// URL')
  return new URL(address)
}

/** What is not needed is not loaded: TLS and the proxy agents cost memory and start-up time. */
export async function connectorFor(
  url: URL,
  authorities: string | undefined,
  insecure: boolean,
): Promise<Connector> {
  const proxy = await proxyFor(url)
  if (url.protocol === 'http:') {
    const agent = proxy ? new (await import('http-proxy-agent')).HttpProxyAgent(proxy, POOL) : new Agent(POOL)
    return { request, options: { agent }, via: proxy?.host }
  }
  const { default: https } = await import('node:https')
  const trust = await trustOptions(authorities, insecure)
  if (!proxy) return { request: https.request, options: { agent: new https.Agent(POOL), ...trust } }
  const [{ HttpsProxyAgent }, tls] = await Promise.all([import('https-proxy-agent'), import('node:tls')])
  const options: RequestOptions = {
    agent: new HttpsProxyAgent(proxy, { ...POOL, ...trust }),
    // The agent would check the certificate of a server that is named by its address against the proxy's name.
    checkServerIdentity: (_, certificate) => tls.checkServerIdentity(hostnameOf(url), certificate),
    ...trust,
  }
  return { request: https.request, options, via: proxy.host }
}
