// Which authorities a program trusts: those that it would have, and Sluice's.
import { readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import tls from 'node:tls'
import { keptFile } from './kept-file.ts'

/** Each takes the place of a program's usual roots. */
const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
  'HTTPLIB2_CA_CERTS',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'NIX_SSL_CERT_FILE',
  'CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE',
]
/** Each adds to them. */
const EXTRA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'DENO_CERT']
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
]
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g
/** How OpenSSL names the files of a folder of roots. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/

function textAt(path: string): string {
  try {
    return readFileSync(path, 'latin1')
  } catch {
    try {
      const names = readdirSync(path).filter((name) => HASHED_NAME.test(name))
      return names.map((name) => textAt(join(path, name))).join('\n')
    } catch {
      return '' // The program could not have read it either.
    }
  }
}

/** Only the certificates, since such a file may hold a key too. */
const certificatesAt = (paths: (string | undefined)[]): string[] =>
  [...new Set(paths)].flatMap((path) => (path ? (textAt(path).match(CERTIFICATE) ?? []) : []))

export interface Trust {
  variables: Record<string, string>
  /** What real services are verified against. */
  upstream(): tls.SecureContext
}

export function trustFor(home: string, env: NodeJS.ProcessEnv, authority: string): Trust {
  const extra = certificatesAt(EXTRA_VARIABLES.map((name) => env[name]))
  const system = certificatesAt(SYSTEM_BUNDLES)
  const roots = [
    ...(system.length > 0 ? system : tls.rootCertificates),
    ...certificatesAt(BUNDLE_VARIABLES.map((name) => env[name])),
  ]
  const naming = (names: string[], certificates: string[]) => {
    const file = keptFile(
      home,
      'roots',
      'pem',
      `${[...new Set([...certificates, authority.trim()])].join('\n')}\n`,
    )
    return Object.fromEntries(names.map((name) => [name, file]))
  }
  const allRoots = () => [
    ...roots,
    ...extra,
    ...tls.rootCertificates,
    ...certificatesAt(env.SSL_CERT_DIR?.split(delimiter) ?? []),
    // The keychain or Windows' store, which Node reads from 22.15 on.
    ...(process.platform === 'linux' ? [] : (tls.getCACertificates?.('system') ?? [])),
  ]
  let context: tls.SecureContext | undefined
  return {
    variables: { ...naming(BUNDLE_VARIABLES, roots), ...naming(EXTRA_VARIABLES, extra) },
    upstream() {
      // Each takes most of a millisecond to load, and the lists wrap the same ones differently.
      const distinct = () => new Map(allRoots().map((root) => [root.replaceAll(/\s/g, ''), root])).values()
      return (context ??= tls.createSecureContext({ ca: [...distinct()] }))
    },
  }
}
