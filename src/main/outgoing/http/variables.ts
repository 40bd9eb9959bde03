// The proxy variables: those that the program is given, and what the user's own ask of Sluice.
import { BlockList, isIP } from 'node:net'
import { isLoopback } from '../../system/addresses.ts'
import type { Destination } from './call.ts'

const PROXIES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY', 'grpc_proxy']
/** Some libraries read these first. */
const OTHER_PROXIES = /^npm_config_(?:https?_)?proxy$/i
const EXCEPTIONS = /^(?:no_proxy|no_grpc_proxy|npm_config_no_?proxy)$/i

export function proxyVariables(url: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const present = (pattern: RegExp) => Object.keys(env).filter((name) => pattern.test(name))
  return {
    ...Object.fromEntries([...PROXIES, ...present(OTHER_PROXIES)].map((name) => [name, url])),
    ...Object.fromEntries(['no_proxy', 'NO_PROXY', ...present(EXCEPTIONS)].map((name) => [name, ''])),
  }
}

function isInRange(host: string, address: string, bits: number): boolean {
  const family = isIP(host) === 6 ? 'ipv6' : 'ipv4'
  if (!isIP(host) || isIP(host) !== isIP(address) || bits > (family === 'ipv6' ? 128 : 32)) return false
  const range = new BlockList()
  range.addSubnet(address, bits, family)
  return range.check(host, family)
}

function isExcepted({ host, port }: Destination, exception: string): boolean {
  if (exception === '*') return true
  const [, address, bits] = /^(.+)\/(\d+)$/.exec(exception) ?? []
  if (address) return isInRange(host, address, Number(bits))
  const [, name = exception, onlyPort] = /^(\[.+\]|[^:]+):(\d+)$/.exec(exception) ?? []
  const domain = name.replaceAll(/^\*?\.|[[\]]/g, '')
  return (!onlyPort || Number(onlyPort) === port) && (host === domain || host.endsWith(`.${domain}`))
}

/** The proxy through which the program would have gone. proxy-from-env reads only this process's variables. */
export function usersProxy(env: NodeJS.ProcessEnv, to: Destination, isGrpc = false): URL | undefined {
  const first = (...names: string[]) =>
    names.map((name) => env[name] || env[name.toUpperCase()]).find(Boolean)
  const named = isGrpc
    ? first('grpc_proxy', 'https_proxy', 'http_proxy')
    : first(to.isSecure ? 'https_proxy' : 'http_proxy', 'all_proxy')
  const exceptions = (isGrpc ? first('no_grpc_proxy', 'no_proxy') : first('no_proxy')) ?? ''
  if (!named || exceptions.split(/[\s,]+/).some((each) => each && isExcepted(to, each.toLowerCase())))
    return undefined
  const address = named.includes('://') ? named : `http://${named}`
  const proxy = /^https?:/i.test(address) && URL.canParse(address) ? new URL(address) : undefined
  // A proxy on another machine has another loopback.
  if (isLoopback(to.host) && !(proxy && isLoopback(proxy.host))) return undefined
  if (!proxy) throw new Error('your proxy variable must hold an http:// or https:// URL')
  return proxy
}
